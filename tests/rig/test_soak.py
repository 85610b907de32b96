from collections import Counter
from dataclasses import replace

from harness import soak
from harness.ordeal import MISHAPS


def test_short_soaks_reconcile(tmp_path):
    """While a board is away, the computer's speed changes the course, so a seed may miss a kind."""
    unmet = {*MISHAPS, "rewards cut short", "rewards jammed", "chatter set aside"}
    for seed in range(1, 7):
        report = soak.soak(0.25, "bench", seed, mean_interval_s=15, out=tmp_path / str(seed))
        assert report["problems"] == []
        assert report["sessions"] > 1 and report["pulses recorded"] > 50 < report["trains recorded"]
        unmet -= {kind for kind, count in (report | report["mishaps"]).items() if count}
        if not unmet:
            break
    assert not unmet


def test_the_audit_can_fail(tmp_path, monkeypatch):
    audited, audit = [], soak.audit
    monkeypatch.setattr(soak, "audit", lambda *given: audited.append(given[0]) or audit(*given))
    report = soak.soak(hours=0.01, rig="bench", seed=1, mean_interval_s=1e6, out=tmp_path)
    assert (report["problems"], report["mishaps"]) == ([], {})

    def complaints(evidence, **seen):
        altered = replace(evidence, seen=replace(evidence.seen, **seen))
        return " ".join(audit(altered, Counter())[0])

    evidence = max(audited, key=lambda session: len(session.entries))
    rises = evidence.seen.rises
    pulse_s = next(time_s for time_s, channel in rises if channel == "reward")
    paid_twice = [*rises, (pulse_s + 0.1, "reward")]
    never_paid = [edge for edge in rises if edge != (pulse_s, "reward")]
    press_lost = [*rises, (pulse_s - 0.1, "contact.right")]
    assert "in the pins but not the record" in complaints(evidence, rises=paid_twice)
    assert "in the record but not the pins" in complaints(evidence, rises=never_paid)
    assert "in the pins but not the record" in complaints(evidence, rises=press_lost)
    assert "after the stop" in complaints(evidence, orders=[(pulse_s - 0.3, "stop")], outages=[])
    assert "the ledger" in complaints(replace(evidence, ledger_total=evidence.ledger_total + 1))
