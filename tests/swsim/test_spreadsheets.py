"""CSV files as people save them."""

import pytest

from swkit.inputs.spreadsheets import read_sheet
from swsim import InputError

PLAIN = "depth,speed\n0,1.5\n12.25,-3e-2\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "скважина 井.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sheet(path, {"depth": ["depth_m"], "speed": []}, {"note": []})

    return read


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-le"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r").rstrip(),
        PLAIN.replace(",", "\t"),
        "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
        'depth,speed\n"0", "1,5"\n"12,25","-0,03"\n',
        'Well 7, a 12" bore; depth and speed\n"unclosed\n\n' + PLAIN,
        "depth,speed,,\n\n0,1.5,,\n,,,\n# a comment, with, commas\n12.25,-3e-2\n\n",
        " SPEED , Note , Who , Depth (m)\n+1.5,a,,0\n\N{MINUS SIGN}.03,b,,12.25\n",
        f"Sondage près d'Orléans\n{PLAIN}".replace("-3", "\N{EN DASH}3").encode("cp1252"),
        f"Größe\n{PLAIN}".encode("cp1252"),
        f"井\n{PLAIN}".encode("gbk"),
        f"测井数据\n{PLAIN}".encode("gbk"),
        "# depth,speed\n0.0e+00,1.500\n1.225e+01,-0.030\n",
        "depth;speed\n0;1,500\n12,250;-0,030\n",
    ],
)
def test_every_form_gives_the_same_numbers(read, content):
    assert read(content).numbers("depth", "speed") == [[0, 12.25], [1.5, -0.03]]


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (
            ",depth,speed\n0,0,1.5\n1,12.25,-0.03\n",
            "1 column: 'column 1'. If one is the column note",
        ),
        ("depth,who,speed,note,when\n0,,1.5,a\n12.25,b,-.03,,c\n", r"2 columns: 'who', 'when'\.$"),
        ("depth,speed,notes\n0,1.5,no number\n12.25,-0.03\n", "1 column: 'notes'"),
        ("depth,speed,备注\n0,1.5,好\n12.25,-0.03\n".encode("gbk"), "1 column: '备注'"),
    ],
)
def test_other_columns_with_data_are_named(read, content, notice):
    with pytest.warns(UserWarning, match=f"井.csv, line 1: ignoring {notice}"):
        assert read(content).numbers("depth", "speed") == [[0, 12.25], [1.5, -0.03]]


def test_text_cells_keep_their_lines(read):
    sheet = read('title\ndepth,speed,note\n1,2,"two\nlines, quoted"\n\n3,4\n')
    assert sheet.cells["note"] == ["two\nlines, quoted", ""]
    assert sheet.lines == [3, 6]
    assert "note" not in read(PLAIN).cells
    assert "note" not in read(PLAIN.replace("speed", "speed,note")).cells


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("depth;speed\n1;2\n1,234;5\n", "line 3: depth is '1,234', which could mean 1234 or 1.234"),
        ("depth;speed\n1.234;0,5\n", "line 2: depth is '1.234', which could mean 1234"),
        ('depth,speed\n"1,234",0.5\n', "line 2: depth is '1,234', which could mean 1234"),
        ("depth;speed\n1;0.5\n2;0,5\n", "line 3: a decimal comma, but line 2 has the other"),
        ("depth,speed\n1,0,5\n", "line 2: 3 cells, but the header has 2. With decimal commas"),
        ("depth;speed\n1.234,5;1\n", "line 2: depth is '1.234,5'.*no thousands separator"),
        ("depth,speed\n\n1\n", "line 3: speed is empty"),
        ("depth,speed\nm,m/s\n", "line 2: depth is 'm'"),
        ("depth,speed\n#N/A,1\n", "line 2: depth is '#N/A'"),
        ("depth,speed\n1,nan\n", "line 2: speed is 'nan'"),
        ("depth,speed\n1,1e999\n", "line 2: speed is '1e999'"),
        ('depth,speed\n1,2\n3,"4\n5,6\n', "line 3: check the quotes"),
        ("Depth,speed,depth_m\n1,2,3\n", "line 1: 'Depth' and 'depth_m' could each be"),
        ("title\nDepth (ft),speed\n1,2\n", "line 2: the header has no column depth"),
        ("depth,speed (%)\n1,2\n", "line 1: the header has no column speed"),
        ("depth,speed\n\n", "line 1: there are no rows"),
        ("1,2\n3,4\n", "found no header. Start with the line depth,speed"),
        ("", "found no header"),
        (b"PK\3\4\x14\0\0\0", "is not a text file. If it is a workbook"),
    ],
)
def test_what_is_ambiguous_or_wrong_names_file_line_and_cause(read, content, cause):
    with pytest.raises(InputError, match=f"井.csv.*{cause}"):
        read(content).numbers("depth", "speed")
