"""Japanese explanations of the errors and warnings that an assistant can meet, by their code.

An explanation says what to do. It follows the English message, which has the values and the location.
"""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from yomiato.core.errors import YomiatoError, YomiatoWarning, get_problems

LANGUAGE_VARIABLE = "YOMIATO_LANGUAGE"
"""The environment variable that holds the assistant's language, if it is not the study's. The launcher sets it."""

_RESUME = "同じIDで「続きから再開」を押してください。"
_REPORT = "この表示を責任者に伝えてください。"
_DEFAULT_EXPLANATION = f"問題が見つかりました。{_REPORT}"
_EXPLANATIONS_BY_CODES = {
    "session-stopped": f"中断しました。終わった分は保存されています。続けるときは、{_RESUME}",
    "session-finished": "この参加者の実験は終わっています。別の方なら、新しいIDにしてください。",
    "session-begun-elsewhere journal-locked": "同じIDの実験が動いています。終わるのを待ってください。",
    "invalid-participant-id": "IDには、半角の英数字と - と _ を32文字まで使えます（例：P007）。氏名は使いません。",
    "similar-participant-id": "よく似たIDがすでにあります。同じ方ならそのIDを、別の方なら違うIDを使ってください。",
    "mixed-real-and-simulated": f"シミュレーションのデータと本番のデータは、同じ実験フォルダに置けません。{_REPORT}",
    "method-order": "この参加者は、先にもう一方の方法で実験します。方法を選び直してください。",
    "missing-group list-conflict unknown-list": f"この参加者のリストを決められません。{_REPORT}",
    "not-a-study": "実験フォルダではありません。study.toml のあるフォルダを開いてください。",
    "unwritable-journal unwritable-file unwritable-directory low-disk-space": (
        "保存できないか、空きが足りません。終わった分は保存されています。"
        "ディスクの空きを作り、ファイルを開いているアプリを閉じてから、やり直してください。"
    ),
    "damaged-journal missing-build modified-build missing-image": (
        f"実験のファイルが壊れているか、見つかりません。何も消さずに、{_REPORT}"
    ),
    "missing-dependency": f"必要なソフトウェアが入っていません。{_REPORT}",
    "display-unavailable": "画面を開けません。リモートデスクトップを使わず、実験用のパソコンで直接操作してください。",
    "window-size window-rescaled screen-size-changed": (
        "画面の大きさが設定と違います。参加者用モニターの接続、解像度、拡大率（100%）を確かめてください。"
    ),
    "no-keyboard": "キーボードが見つかりません。接続を確かめてください。",
    "key-timeout": "キーが届きませんでした。日本語入力をオフにし、キーボードの接続を確かめてください。",
    "focus-lost": "別のウィンドウが選ばれているため、キーを無視しました。参加者の画面をクリックしてください。",
    "unsynchronized-flips wrong-refresh-rate": f"モニターのリフレッシュレートか、垂直同期の設定が違います。{_REPORT}",
    "dropped-frames": "表示が遅れることがあります。ほかのアプリを閉じ、電源アダプターをつないでください。",
    "unknown-visual-angle": f"画面の幅と、目までの距離が設定されていません。実験はできます。{_REPORT}",
    "tracker-not-found": "EyeLink が応答しません。ホストPCを起動し、LANケーブルを確かめて、やり直してください。",
    "tracker-disconnected": (
        f"EyeLink との接続が切れました。終わった分は保存されています。LANケーブルとホストPCを確かめて、{_RESUME}"
    ),
    "tracker-failed recording-not-started": f"EyeLink で記録できません。ホストPCの画面を確かめて、{_RESUME}",
    "tracker-rejected-setting unsupported-tracker": f"この EyeLink では使えない設定です。{_REPORT}",
    "tracker-file-not-opened": f"ホストPCにファイルを作れません。ホストPCのファイルは消さずに、{_REPORT}",
    "recording-not-fetched incomplete-transfer wrong-recording": (
        "記録をホストPCから回収できていません。ホストPCのファイルは消さないでください。"
        "接続を確かめて、同じIDで「記録を回収」か「続きから再開」を押してください。"
    ),
    "screens-not-recorded": f"視線が記録されていない画面があります。{_REPORT}",
    "large-validation-error": f"バリデーションの最大誤差が、基準を超えていました。{_REPORT}",
    "checks-stopped": "点検を途中でやめました。",
    "target-not-accepted": "印の位置で視線を確認できませんでした。キャリブレーションからやり直してください。",
    "no-validation no-gaze": "視線は確認していません。参加者がいないときの点検なら、問題ありません。",
}
JAPANESE_EXPLANATIONS = {
    code: text for codes, text in _EXPLANATIONS_BY_CODES.items() for code in codes.split()
}


def get_explanation(code: str, study_language: str) -> str | None:
    """Return the explanation of `code`, or None if the assistant's language is not Japanese."""
    if (os.environ.get(LANGUAGE_VARIABLE) or study_language) != "ja":
        return None
    return JAPANESE_EXPLANATIONS.get(code, _DEFAULT_EXPLANATION)


@contextmanager
def explain_problems(study_language: str = "en") -> Iterator[None]:
    """Append the explanation to each `YomiatoError` that is raised and each `YomiatoWarning` that is shown."""

    def append_explanation(text: object, code: str) -> str:
        return "\n".join(filter(None, [str(text), get_explanation(code, study_language)]))

    def show_warning(message: Warning | str, *arguments: Any, **keywords: Any) -> None:
        if isinstance(message, YomiatoWarning):
            message = YomiatoWarning(append_explanation(message, message.code))
        show_original_warning(message, *arguments, **keywords)

    show_original_warning = warnings.showwarning
    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        try:
            yield
        except YomiatoError as error:
            raise YomiatoError(append_explanation(error, get_problems(error)[0].code), error.code) from error
