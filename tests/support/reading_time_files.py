"""Small result files in each program's format."""

LINGER_RESULTS = """\
# age: 21
1 practice 1 - 0 練習です。 - 500
1 rc 1 a 0 記者を np 410
1 rc 1 a 1 批判 v 300
1 rc 1 a 2 した_NA v 320
1 rc 1 a ?q1 Y 1 1500
1 rc 1 a ! {pink pig} 0 2100
1 filler 1 - 0 NA - 250
1 filler 1 - % 5 {} 900
1 filler 1 - ? {it was late} 1 4000
"""

IBEX_PREFIX = f"1500000000,{'a' * 32}"
PCIBEX_PREFIX = f"{IBEX_PREFIX},PennController,4,0,trial,NULL"
COMMON_COLUMNS = ["Time results were received", "MD5 hash of participant's IP address", "Controller name"]
COMMON_COLUMNS += ["Item number", "Element number", "Type", "Group"]
DASHED_COLUMNS = ["Reading time", "Newline?", "Sentence (or sentence MD5)"]
WORD_COLUMNS = ["Word number", "Word", *DASHED_COLUMNS]
QUESTION_COLUMNS = ["Question (NULL if none)", "Answer"]
QUESTION_COLUMNS += ["Whether or not answer was correct (NULL if N/A)", "Time taken to answer"]
PENN_COLUMNS = [
    "PennElementType",
    "PennElementName",
    "Parameter",
    "Value",
    "EventTime",
    "item",
    "Condition",
    "ID",
]


def format_column_comment(names):
    lines = [f"# {number}. {name}.\n" for number, name in enumerate([*COMMON_COLUMNS, *names], 1)]
    return "# Columns below this comment are as follows:\n" + "".join(lines)


def format_group_comment(*layouts):
    lines = [f"# The lines below this comment are in groups of {len(layouts)}.\n#\n"]
    for line, names in enumerate(layouts, 1):
        lines += [
            f"# Line {line}:\n",
            *(f"#     Col. {number}: {name}.\n" for number, name in enumerate(COMMON_COLUMNS + names, 1)),
        ]
    return "".join(lines)


IBEX_RESULTS = f"""\
#
# Results on Friday July 14 2017 02:40:00 UTC.
{format_column_comment(["Field name", "Field value"])}{IBEX_PREFIX},Form,1,0,intro,NULL,age,21
{format_column_comment(WORD_COLUMNS)}{IBEX_PREFIX},DashedSentence,5,0,obj,2,1,Well%2C,301,False,Well%2C "no".
{IBEX_PREFIX},DashedSentence,5,0,obj,2,2,"no".,302,False,Well%2C "no".
{IBEX_PREFIX},DashedSentence,5,1,obj,2,1,Next.,303,False,Next.
{format_group_comment(QUESTION_COLUMNS, WORD_COLUMNS)}{IBEX_PREFIX},Question,5,2,obj,2,Was it?,Yes,1,900
{IBEX_PREFIX},DashedSentence,2,0,filler,NULL,1,Rain.,304,False,Rain.
{IBEX_PREFIX},Question,2,1,filler,NULL,Wet?,No,0,800
{IBEX_PREFIX},DashedSentence,3,0,filler-gap,NULL,1,Who?,305,False,Who?
"""

PCIBEX_RESULTS = f"""\
{format_column_comment([*PENN_COLUMNS, *DASHED_COLUMNS, "Comments"])}\
{PCIBEX_PREFIX},Controller-DashedSentence,DS,1,Some,1500000000001,7,obj,p9,411,false,Some rain,NULL
{PCIBEX_PREFIX},Controller-DashedSentence,DS,2,rain,1500000000001,7,obj,p9,412,false,Some rain,NULL
{format_column_comment([*PENN_COLUMNS, "Comments"])}\
{PCIBEX_PREFIX},Key,answer,PressedKey,F,1500000000900,7,obj,p9,NULL
{PCIBEX_PREFIX},Key,next,PressedKey, ,1500000000999,7,obj,p9,NULL
{format_column_comment([*PENN_COLUMNS, *QUESTION_COLUMNS[2:], "Comments"])}\
{PCIBEX_PREFIX},Controller-Question,Question,Wet?,Yes,1500000001999,7,obj,p9,1,777,NULL
"""

LONG_TABLE = """\
subj,item,cond,pos,word,RT,acc,freq,text
007,1,a,1,記者を,410.5,1,3.2,x
007,1,a,2,批判した,NA,1,2.5,x
007,2,practice,1,練習,300,NA,1.5,y
"""
LONG_TABLE_COLUMNS = {
    "participant": "subj",
    "condition": "cond",
    "unit": "pos",
    "text": "word",
    "reading_ms": "RT",
}


def write_results_file(directory, text, name="results.txt", encoding="utf-8"):
    (directory / name).parent.mkdir(parents=True, exist_ok=True)
    (directory / name).write_bytes(text.encode(encoding))
    return directory / name


def get_rows(table, names):
    """Return the space-separated columns `names` of `table` as lists, with None for missing values."""
    return table[names.split()].astype(object).where(table.notna(), None).to_numpy().tolist()
