"""When a subject is there to be tested. A person can leave, as by hiding the page."""


class Attendance:
    def __init__(self) -> None:
        self.is_away = False
        self._left_ns = self._absences_ns = 0

    def leave(self, time_ns: int) -> None:
        if not self.is_away:
            self.is_away, self._left_ns = True, time_ns

    def come_back(self, time_ns: int) -> None:
        self.is_away = False
        self._absences_ns += time_ns - self._left_ns

    def attended_ns(self, now_ns: int) -> int:
        """The time so far, less the absences."""
        return (self._left_ns if self.is_away else now_ns) - self._absences_ns
