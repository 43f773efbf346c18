from yomiato.participants.instruments.questionnaire import PREFECTURES


def test_prefectures_lists_all_47_and_abroad():
    assert len(PREFECTURES) == 47 + 1
