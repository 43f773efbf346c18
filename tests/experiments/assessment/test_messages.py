from yomiato.experiments.assessment.messages import ASSESSMENT_MESSAGES


def test_both_languages_define_the_same_keys():
    assert ASSESSMENT_MESSAGES.get_templates("ja").keys() == ASSESSMENT_MESSAGES.get_templates("en").keys()
