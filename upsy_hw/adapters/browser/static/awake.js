// Keeping the screen on, since a tablet that locks stops the session.
//
// Browsers offer a wake lock only over HTTPS or from the same computer. Elsewhere a video does
// the job: one transparent pixel, which must be in view for Chromium and have sound for Safari.

const FRAME_MS = 1000;

let video;

export const awakeBy = navigator.wakeLock ? "lock" : "video";

// Call it again whenever the page comes back into view, which ends both.
export function stayAwake() {
  if (awakeBy === "lock") navigator.wakeLock.request("screen").catch(() => {});
  else (video ??= makeVideo()).play().catch(() => {});
}

// Call it in answer to a touch or a key, as only then may a video with sound play.
export function addSilence(audio) {
  if (awakeBy === "lock") return;
  video ??= makeVideo();
  if (video.muted) {
    const [source, sink] = [audio.createConstantSource(), audio.createMediaStreamDestination()];
    source.offset.value = 0;
    source.connect(sink);
    source.start();
    video.srcObject = new MediaStream([...video.srcObject.getTracks(), ...sink.stream.getTracks()]);
    video.muted = false;
  }
  stayAwake();
}

function makeVideo() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 2, height: 2 });
  const paint = () => canvas.getContext("2d").fillRect(0, 0, 2, 2);
  paint();
  setInterval(paint, FRAME_MS);
  const settings = { id: "awake", muted: true, playsInline: true, srcObject: canvas.captureStream() };
  return document.body.appendChild(Object.assign(document.createElement("video"), settings));
}
