"""The messages that all paradigms share. {advance}, {yes}, {no}, {left} and {right} are the labels of keys.

Apart from each paradigm's "instructions", a name is unique among all catalogs, since it is a key of messages.toml.
"""

from yomiato.core.messages import MessageCatalog

KEY_LABELS = MessageCatalog(
    {
        "ja": {
            "space_key": "スペース",
        },
        "en": {
            "space_key": "Space",
        },
    }
)
"""The labels that differ from the key's name in upper case."""

SESSION_MESSAGES = MessageCatalog(
    {
        "ja": {
            "try_key": "キーの確認です。{key}キーを押してください。\n"
            "（反応しないときは、この画面をクリックしてください。）",
            "resume": "参加者 {participant} の続きから始めます（前回：{date}）。\n"
            "別の方の場合は、Escキーを押して、新しい参加者IDで始めてください。\n"
            "{advance}キーを押すと再開します。",
            "practice": "まず練習をします。{advance}キーを押してください。",
            "practice_over": "練習は終わりです。{advance}キーを押すと本番が始まります。",
            "break": "休憩してください。準備ができたら{advance}キーを押してください。",
            "page": "（{number}／{count}）　{advance}キー：次へ",
            "ready": "{advance}キーを押してください。",
            "timeout": "時間切れです。",
            "correct": "正解です。",
            "incorrect": "不正解です。",
            "rehearsal": "これはリハーサルです。データは保存されません。\n{advance}キーを押すと始まります。",
            "mouse_rehearsal": "これはリハーサルです。データは保存されません。\n"
            "視線の代わりにマウスを使います。丸い印が出たら、ポインターを重ねてください。\n"
            "{advance}キーを押すと始まります。",
            "end": "これで終わりです。ありがとうございました。",
        },
        "en": {
            "try_key": "To check the keys, press {key}.\n(If nothing happens, click this screen.)",
            "resume": "Going on with participant {participant}, last here on {date}.\n"
            "If this is someone else, press Esc and start with a new id.\n"
            "Press {advance} to go on.",
            "practice": "First, some practice. Press {advance}.",
            "practice_over": "That was the practice. Press {advance} to begin.",
            "break": "Take a break. Press {advance} when you are ready.",
            "page": "({number}/{count})   {advance}: next",
            "ready": "Press {advance}.",
            "timeout": "Time is up.",
            "correct": "Correct.",
            "incorrect": "That was not correct.",
            "rehearsal": "This is a rehearsal. No data is kept.\nPress {advance} to begin.",
            "mouse_rehearsal": "This is a rehearsal. No data is kept.\n"
            "The mouse stands in for gaze: when a target appears, point at it.\n"
            "Press {advance} to begin.",
            "end": "That is the end. Thank you.",
        },
    }
)
