"""A small study with every question type and distractors, and a keyboard that follows a script."""

from tests.support.fake_devices import FakeDisplay
from tests.support.study_factory import write_test_study
from yomiato.experiments.session.runner import run_session
from yomiato.hardware.protocols import Devices

ITEMS = """\
item,condition,text,distractors,question,answer,choices,scale,scale_labels
p1,practice,まず|練習を|します。,x-x-x|ゆっくりが|机へ。,練習ですか。,yes,,,
1,a,記者を|{verb:批判した}|議員は|辞めた。,x-x-x|けれども|眠るを|窓の。,誰が辞めましたか。,議員,記者|議員|秘書,,
2,a,学生を|{verb:助けた}|警官は|戻った。,x-x-x|そして|泳ぐが|皿と。,どのくらい自然ですか。,,,7,とても不自然|とても自然
"""
UNSHUFFLED = "[order]\nshuffle = false\n"


def write_paradigm_study(directory, settings="", items=ITEMS, lab=""):
    return write_test_study(directory, items, settings + "\n" + UNSHUFFLED, lab)


class ScriptedDisplay(FakeDisplay):
    """Presses the keys of `scripts[step name]` in order, and otherwise the first accepted key."""

    def __init__(self, scripts=None, **options):
        super().__init__(self._choose_key, **options)
        self._scripts = {name: list(keys) for name, keys in (scripts or {}).items()}
        self.frames = []
        """The step's name and the frame, for each flip."""
        self.timeouts_ms = []

    def show_frame(self, frame_index):
        self.frames.append((self.step.name, self.step.frames[frame_index]))
        return super().show_frame(frame_index)

    def wait_for_key(self, keys, since_ms, timeout_ms):
        self.timeouts_ms.append((self.step.name, timeout_ms))
        return super().wait_for_key(keys, since_ms, timeout_ms)

    def get_frames(self, step_name):
        return [frame for name, frame in self.frames if name == step_name]

    def _choose_key(self, _, keys):
        script = self._scripts.get(self.step.name)
        key = script.pop(0) if script else None
        assert key in {None, "nothing", *keys}, f"{key} is not accepted"
        return key


def run_method(study, method, display=None, participant="P1", **options):
    display = display or ScriptedDisplay()
    return run_session(study, participant, method, devices=Devices(display, display), **options)


def get_entry(record, step_name):
    [entry] = [entry for entry in [*record.screens, *record.answers] if entry["step"] == step_name]
    return entry
