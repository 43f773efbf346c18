"""The texts of the pages before and after a session's steps."""

import threading
from collections.abc import Sequence
from typing import override

from yomiato.core.messages import MessageCatalog
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.stimuli.layout.grid import GridCharacter
from yomiato.study.study import Study

PAGE_MESSAGES = MessageCatalog(
    {
        "ja": {
            "title": "文章を読む実験",
            "default_consent": "この実験では、画面に出る文章を読み、質問に答えていただきます。\n\n"
            "押したキーとその時刻、ウィンドウの大きさと状態を記録します。"
            "記録は研究に使い、個人がわからない形で公開することがあります。\n\n"
            "参加は自由です。このページを閉じれば、いつでもやめられます。それまでの記録は保存されます。",
            "consent_keys": "{advance}キーで最後まで読み進められます。"
            "同意する場合は、最後に{advance}キーを押してください。"
            "同意しない場合は、このページを閉じてください。",
            "agree": "同意して始める",
            "resume": "続きから始めます。{advance}キーを押してください。",
            "no_keyboard": "この実験にはキーボードが必要です。パソコンで開いてください。\n"
            "キーボードがある場合は、{advance}キーを押してください。",
            "small_window": "ウィンドウが小さすぎます。最大化するか、ブラウザの表示倍率を下げてください。",
            "no_storage": "ブラウザの設定でサイトデータの保存を許可してから、再読み込みしてください。",
            "offline": "サーバーに接続しています。このページを閉じずにお待ちください。",
            "finished": "これで終わりです。ありがとうございました。\n完了コードは次のとおりです。",
            "return": "募集サイトに戻る（{advance}キー）",
            "invalid_link": "このリンクは正しくありません。案内されたリンクをそのまま開いてください。",
            "id_in_use": "このIDまたはリンクはすでに使われています。\n"
            "続きをするには、始めたときのブラウザで開いてください。できない場合は、実験の担当者にご連絡ください。",
            "closed": "現在、参加を受け付けていません。ご協力ありがとうございます。",
            "busy": "ただいま混み合っています。しばらくしてから再読み込みしてください。",
            "superseded": "この実験は別のタブで開かれました。このタブは閉じてください。",
            "unavailable": "実験を始められません。実験の担当者にご連絡ください。",
            "invalid_request": "問題が起きました。再読み込みすると、続きから始められます。",
        },
        "en": {
            "title": "A reading study",
            "default_consent": "In this study you read texts on the screen and answer questions.\n\n"
            "We record the keys that you press, their times, and the size and state of this window. The records "
            "are used for research, and may be published in a form that does not identify you.\n\n"
            "Taking part is voluntary. You can stop at any time by closing this page. What was recorded until "
            "then is kept.",
            "consent_keys": "{advance} scrolls to the end of the text. To agree, press {advance} at the end. "
            "If you do not agree, close this page.",
            "agree": "I agree",
            "resume": "You will continue where you stopped. Press {advance}.",
            "no_keyboard": "This study needs a keyboard. Please open it on a computer.\n"
            "If you have a keyboard, press {advance}.",
            "small_window": "This window is too small. Maximize it, or zoom out.",
            "no_storage": "Allow this site to store data in your browser's settings, then reload the page.",
            "offline": "Connecting to the server. Please keep this page open.",
            "finished": "That is the end. Thank you.\nThis is your completion code:",
            "return": "Return to the recruiting site ({advance})",
            "invalid_link": "This link is not valid. Please open the link exactly as you received it.",
            "id_in_use": "This id or link is already in use.\n"
            "To continue, open it in the browser in which you began. If you cannot, contact the researchers.",
            "closed": "This study is not taking participants now. Thank you for your interest.",
            "busy": "The server is busy. Please reload this page later.",
            "superseded": "The study has been opened in another tab. Please close this one.",
            "unavailable": "The session cannot begin. Please contact the researchers.",
            "invalid_request": "Something went wrong. Reload this page to continue where you stopped.",
        },
    }
)


class WebMessageRenderer(MessageRenderer):
    """The messages of all of a server's sessions, which run in several threads."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._lock = threading.Lock()
        templates = PAGE_MESSAGES.get_templates(study.settings.language)
        self.page_texts = {name: template.format(**self.key_labels) for name, template in templates.items()}
        # The lab's message addresses an assistant.
        self.overrides = {"resume": templates["resume"], **self.overrides}

    @override
    def compute_text_layout(self, text: str, cell_count: int | None = None) -> Sequence[GridCharacter]:
        with self._lock:  # The MeCab tagger is not thread-safe.
            return super().compute_text_layout(text, cell_count)
