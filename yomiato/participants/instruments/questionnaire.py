"""The questionnaire's standard choices, and the selection of the answers that may leave private/."""

import unicodedata
from collections.abc import Sequence

from yomiato.core.errors import Location, YomiatoError
from yomiato.participants.assessment_record import NamedValues
from yomiato.study.settings.assessment import QuestionnaireItemSettings
from yomiato.study.study import Study

_PREFECTURES = """
Hokkaido 北海道 Aomori 青森県 Iwate 岩手県 Miyagi 宮城県 Akita 秋田県 Yamagata 山形県 Fukushima 福島県
Ibaraki 茨城県 Tochigi 栃木県 Gunma 群馬県 Saitama 埼玉県 Chiba 千葉県 Tokyo 東京都 Kanagawa 神奈川県
Niigata 新潟県 Toyama 富山県 Ishikawa 石川県 Fukui 福井県 Yamanashi 山梨県 Nagano 長野県 Gifu 岐阜県
Shizuoka 静岡県 Aichi 愛知県 Mie 三重県 Shiga 滋賀県 Kyoto 京都府 Osaka 大阪府 Hyogo 兵庫県 Nara 奈良県
Wakayama 和歌山県 Tottori 鳥取県 Shimane 島根県 Okayama 岡山県 Hiroshima 広島県 Yamaguchi 山口県
Tokushima 徳島県 Kagawa 香川県 Ehime 愛媛県 Kochi 高知県 Fukuoka 福岡県 Saga 佐賀県 Nagasaki 長崎県
Kumamoto 熊本県 Oita 大分県 Miyazaki 宮崎県 Kagoshima 鹿児島県 Okinawa 沖縄県 abroad 国外
"""
PREFECTURES = dict(zip(_PREFECTURES.split()[::2], _PREFECTURES.split()[1::2], strict=True))

STANDARD_CHOICES = {
    # Excel would read 10-14 as a date.
    "age_band": {
        "under 15": "14歳以下",
        **{f"{age}-{age + 4}": f"{age}〜{age + 4}歳" for age in range(15, 90, 5)},
        "90 or over": "90歳以上",
    },
    "sex": {"female": "女性", "male": "男性", "other": "その他"},
    "education": {
        "junior high": "中学校",
        "high school": "高等学校",
        "junior or vocational college": "短大・専門学校",
        "university": "大学",
        "graduate school": "大学院",
    },
    "prefectures": PREFECTURES,
    "father_prefecture": PREFECTURES,
    "mother_prefecture": PREFECTURES,
}
"""For each standard question, the stored value and the Japanese label of each choice."""

RESIDENCE_QUESTIONS = [name for name, choices in STANDARD_CHOICES.items() if choices is PREFECTURES]
FIELD_OF_STUDY = "field_of_study"


def reject_reserved_names(study: Study, reserved_names: Sequence[str]) -> None:
    """Raise `YomiatoError` if the name of a custom question is one of `reserved_names`."""
    for number, question in enumerate(study.settings.assess.questions, 1):
        if question.name in reserved_names:
            raise YomiatoError(
                f'the name "{question.name}" is reserved for a built-in column. Choose another.',
                "reserved-question-name",
                Location(study.directory / "study.toml", setting=f"assess.questions.{number}"),
            )


def parse_numeric_answer(answer: str, question: QuestionnaireItemSettings) -> float | None:
    """Return `answer` as a number, or None if it is not a number from `question.min` to `question.max`."""
    assert question.min is not None and question.max is not None
    try:
        number = float(unicodedata.normalize("NFKC", answer))
    except ValueError:
        return None
    return number if question.min <= number <= question.max else None


def select_public_answers(
    answers: NamedValues, questions: Sequence[QuestionnaireItemSettings]
) -> NamedValues:
    """Return only listed choices and numbers in range, so that no free text becomes public."""
    public_answers: NamedValues = {name: answers.get(name) or None for name in STANDARD_CHOICES}
    public_answers["prefectures"] = " > ".join(answers.get("prefectures", [])) or None
    for question in questions:
        answer = answers.get(question.name, "")
        if question.public and question.choices:
            public_answers[question.name] = answer if answer in question.choices else None
        elif question.public:
            public_answers[question.name] = parse_numeric_answer(answer, question)
    return public_answers
