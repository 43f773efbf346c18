from tests.support.study_factory import write_test_study
from yomiato.experiments.session.presenter import MessageRenderer


def test_get_key_label_does_not_confuse_key_names_with_message_names(tmp_path):
    messages = MessageRenderer(write_test_study(tmp_path))
    assert [messages.get_key_label(key) for key in ["space", "j", "right", "end"]] == [
        "スペース",
        "J",
        "RIGHT",
        "END",
    ]
