"""The messages of an eye-tracking session. `target_*` are named after the values of `tracker.start`."""

from yomiato.core.messages import MessageCatalog

MESSAGES = MessageCatalog(
    {
        "ja": {
            "instructions": "文章が画面に出ます。ふだんの速さで、声に出さずに読んでください。\n{target}\n"
            "読み終えたら{advance}キーを押してください。\n"
            "質問が出たら、画面に示されたキーで答えてください。\n"
            "{advance}キーを押すと始まります。",
            "target_drift-check": "各画面の前に丸い印が出ます。その中心を見ながら、{advance}キーを押してください。",
            "target_gaze": "各画面の前に丸い印が出ます。文章が出るまで、その中心を見続けてください。",
            "target_only": "{target}\n{advance}キーを押すと進みます。",
            "look_again": "視線を確認できませんでした。\n"
            "頭を動かさず、丸い印の中心を見たまま、{advance}キーを押してください。\n"
            "{advance}キーを押すと、もう一度、印が出ます。",
            "poor_calibration": "（実験者へ）誤差が大きいです（{errors}）。\n"
            "やり直す：{advance}キー　　　このまま続ける：Cキー",
            "mean_error_deg": "平均 {value:.2f}度",
            "max_error_deg": "最大 {value:.2f}度",
            "no_validation": "（実験者へ）バリデーションが済んでいません。\n"
            "やり直す：{advance}キー　　　このまま続ける：Cキー",
            "calibrate_again": "キーを押さずに、実験者を呼んでください。\n"
            "（実験者へ）キャリブレーションをやり直します。\n"
            "やり直す：{advance}キー　　　中断する：Escキー",
        },
        "en": {
            "instructions": "Read each text silently, at your usual pace.\n{target}\n"
            "Press {advance} when you have read the screen.\n"
            "Answer each question with the keys that it names.\n"
            "Press {advance} to begin.",
            "target_drift-check": "A small target precedes each screen: press {advance} while you look at its centre.",
            "target_gaze": "A small target precedes each screen: look at its centre until the text appears.",
            "target_only": "{target}\nPress {advance} to go on.",
            "look_again": "Your gaze was not on the target.\n"
            "Keep your head still, and keep looking at the target's centre as you press {advance}.\n"
            "Press {advance} to see the target again.",
            "poor_calibration": "(Experimenter) The error is large: {errors}.\n"
            "Calibrate again: {advance}          Continue anyway: C",
            "mean_error_deg": "mean {value:.2f} degrees",
            "max_error_deg": "largest {value:.2f} degrees",
            "no_validation": "(Experimenter) No validation was completed.\n"
            "Calibrate again: {advance}          Continue anyway: C",
            "calibrate_again": "Please call the experimenter, and do not press any key.\n"
            "(Experimenter) The tracker is to be calibrated again.\n"
            "Calibrate: {advance}          Stop: Esc",
        },
    }
)
