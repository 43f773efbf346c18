import random

from yomiato.simulation.effects import UnitEffect, sample_extra_times

UNITS = [("1", "1_a_p1", 2), ("1", "1_a_p1", 3), ("2", "2_a_p1", 2)]


def test_sample_extra_times_sums_overlapping_effects():
    [extra_ms] = sample_extra_times(
        [UnitEffect(UNITS, 40, 0), UnitEffect(UNITS[:1], 5, 0)], 1, random.Random(1)
    )
    assert extra_ms == {"1_a_p1": {2: 45, 3: 40}, "2_a_p1": {2: 40}} and extra_ms["filler_p1"] == {}


def test_sample_extra_times_shares_item_effects_between_participants():
    first, second = sample_extra_times([UnitEffect(UNITS, 40, 0, item_sd_ms=20)], 2, random.Random(1))
    assert first == second and first["1_a_p1"][2] == first["1_a_p1"][3] != first["2_a_p1"][2]


def test_sample_extra_times_shares_participant_effects_between_items():
    first, second = sample_extra_times([UnitEffect(UNITS, 40, 20)], 2, random.Random(1))
    assert first["1_a_p1"][2] == first["2_a_p1"][2] != second["1_a_p1"][2]
