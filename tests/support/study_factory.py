"""Small studies for tests."""

from yomiato.study.study import load_study

ITEMS = """\
item,condition,text,question,answer
p1,practice,まず練習の文を読みます。,練習ですか。,yes
1,subject,昨日|{noun:記者を}|{verb:批判した}|{head:議員は}|すぐに|会見を|開いた。,議員が批判しましたか。,yes
1,object,昨日|{noun:記者が}|{verb:批判した}|{head:議員は}|すぐに|会見を|開いた。,議員が批判しましたか。,no
2,subject,駅で|{noun:学生を}|{verb:助けた}|{head:警官は}|静かに|交番へ|戻った。,学生が助けましたか。,no
2,object,駅で|{noun:学生が}|{verb:助けた}|{head:警官は}|静かに|交番へ|戻った。,学生が助けましたか。,yes
f1,filler,今朝は風が強かったので、父は歩いて出かけた。,父は車で出かけましたか。,no
"""


def write_test_study(directory, items=ITEMS, settings="", lab=""):
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in {"items.csv": items, "study.toml": settings, "lab.toml": lab}.items():
        (directory / name).write_text(text, encoding="utf-8")
    return load_study(directory)
