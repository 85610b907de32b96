from collections import Counter

from harness import soak


def test_a_short_soak_reconciles_and_its_audit_can_fail(tmp_path, monkeypatch):
    audited, audit = [], soak.audit
    monkeypatch.setattr(soak, "audit", lambda *given: audited.append(given[:2]) or audit(*given))
    report = soak.soak(hours=0.2, rig="bench", seed=1, mean_interval_s=20, out=tmp_path)
    assert report["problems"] == []
    assert set(report["mishaps"]) == set(soak.MISHAPS)
    assert report["sessions"] > 1 and report["pulses recorded"] > 50

    entries, edges = max(audited, key=lambda session: len(session[0]))
    pulse = next(edge for edge in edges if edge[1] == "reward")
    paid_twice = [*edges, (pulse[0] + 0.1, "reward")]
    never_paid = [edge for edge in edges if edge != pulse]
    press_lost = [*edges, (pulse[0] - 0.1, "contact.right")]
    for wrong in (paid_twice, never_paid, press_lost):
        assert audit(entries, wrong, Counter())
