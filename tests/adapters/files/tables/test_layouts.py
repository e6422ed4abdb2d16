"""The same two tags, as each kind of system exports them."""

import pytest

from softsensor.adapters.files import ReadOptions, read_tags
from softsensor.errors import UserError

A, B = "2024-01-15T08:00:00Z", "2024-01-15T08:01:00Z"
T1, F1 = [(A, 81.5), (B, 82.0)], [(A, 12.25), (B, 13.0)]
ROWS = f"{A},81.5,12.25\n{B},82,13\n"
WIDE = "time,T1,F1\n" + ROWS
ANNOTATIONS = (
    "#group,false,false,true,false,false,true,true\n"
    "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,string,string\n#default,_result,,,,,,\n"
)

SAME = {
    "clean": WIDE,
    "title": "Evaporator 2\nExported,2024-02-01 09:00\nFrom,2024-01-15,Interval,60\n\n" + WIDE,
    "sep line": f"sep=|\ntime|T1|F1\n{A}|81.5|12.25\n{B}|82|13\n",
    "unit row": "time,T1,F1\n,°C,t/h\n" + ROWS,
    "group row": ",Temperatures,Flows\ntime,T1,F1\n" + ROWS,
    "PI DataLink": "Start,*-1d\n,T1,F1\n,Feed temperature,Feed flow\n,degC,t/h\n" + ROWS,
    "unknown time name": "when,T1,F1\n" + ROWS,
    "repeated header": f"time,T1,F1\n{A},81.5,12.25\n\nPage 2\ntime,T1,F1\n{B},82,13\n",
    "columns swapped midway": f"time,T1,F1\n{A},81.5,12.25\ntime,F1,T1\n{B},13,82\n",
    "newest first, with a duplicate": f"time,T1,F1\n{B},82,13\n{B},82,13\n{A},81.5,12.25\n",
    "totals": WIDE + "Total,163.5,25.25\n,,\n",
    "time last": f"F1,T1,time\n12.25,81.5,{A}\n13,82,{B}\n",
    "row numbers and comments": f",time,T1,F1,comment\n0,{A},81.5,12.25,\n1,{B},82,13,checked\n",
    "date and time": "Дата;Время;T1;F1\n15.01.2024;8:00;81,5;12,25\n;8:01;82;13\n",
    "serial date and time": "Date,Time,T1,F1\n45306,0.333333333,81.5,12.25\n45306,0.334027778,82,13\n",
    "Chinese": "序号,日期,时间,T1,F1\n1,2024年1月15日,8时00分,81.5,12.25\n2,2024年1月15日,8时01分,82,13\n",
    "spaces": "Date Time T1 F1\n2024-01-15 08:00 81.5  12.25\n2024-01-15 08:01 82    13\n",
    "long": f"Tag,Timestamp,Value\nT1,{A},81.5\nF1,{A},12.25\nt1,{B},82\nF1,{B},13\n",
    "long, other names": f"wann,was,wieviel\n{A},T1,81.5\n{A},F1,12.25\n{B},T1,82\n{B},F1,13\n",
    "long, described": f"time,Description,Value\n{A},T1,81.5\n{A},F1,12.25\n{B},T1,82\n{B},F1,13\n",
    "long, no header": f"T1,{A},81.5\nT1,{B},82\nF1,{A},12.25\nF1,{B},13\n",
    "long, no header, with quality": f"T1,{A},81.5,Good\nT1,{B},82,Good\nF1,{A},12.25,Good\nF1,{B},13,Good\n",
    "long, Russian": f"Тег;Время;Значение;Качество\nT1;{A};81,5;192\nT1;{B};82;192\nF1;{A};12,25;192\nF1;{B};13;192\n",
    "long, side by side": f"Tag,Time,Value,Tag,Time,Value\nT1,{A},81.5,F1,{A},12.25\nT1,{B},82,F1,{B},13\n",
    "blocks under bare names": f"T1\nTime,Value\n{A},81.5\n{B},82\n\nF1\nTime,Value\n{A},12.25\n{B},13\n",
    "a date above its times": "Время;T1;F1\n15.01.2024;;\n08:00;81,5;12,25\n08:01;82;13\n",
    "a stray zero byte": WIDE.replace("82", "82\0"),
    "a long preamble": "Exported by the historian\n" * 300 + WIDE,
    "PI Vision": f"Data Source,Time,Value\nT1,{A},81.5\nT1,{B},82\nF1,{A},12.25\nF1,{B},13\n",
    "Wonderware": "DateTime,TagName,Value,vValue,Quality,QualityDetail\n"
    f"{A},T1,81.5,81.5,133,192\n{B},T1,82,82,0,192\n"
    f"{A},F1,12.25,12.25,0,192\n{B},F1,13,13,0,192\n",
    "Aspen": "NAME,TS,VALUE\nT1,15-JAN-24 08:00:00.0,81.5\nT1,15-JAN-24 08:01:00.0,82\n"
    "F1,15-JAN-24 08:00:00.0,12.25\nF1,15-JAN-24 08:01:00.0,13\n",
    "InfluxDB 2, a measurement for each tag": f"_time,_value,_field,_measurement\n{A},81.5,value,T1\n{B},82,value,T1\n"
    f"{A},12.25,value,F1\n{B},13,value,F1\n",
    "one instrument's id": f"time,sensor,T1,F1\n{A},s1,81.5,12.25\n{B},s1,82,13\n",
    "a logger's units and methods": "TIMESTAMP,T1,F1\nTS,Deg C,t/h\n,Avg,Smp\n" + ROWS,
    "PI flags": f"tag,time,value,status,questionable,substituted\n"
    f"T1,{A},81.5,0,False,False\nT1,{B},82,0,False,False\n"
    f"F1,{A},12.25,0,False,False\nF1,{B},13,0,False,True\n",
    "PI pairs": f"T1,,F1,\n{A},81.5,{A},12.25\n{B},82,{B},13\n",
    "PI pairs with counts": f",T1,,F1\nNumber of Values:,2,Number of Values:,2\n{A},81.5,{A},12.25\n{B},82,{B},13\n",
    "pairs under tag names": f"T1,,F1,\nTimestamp,Value,Timestamp,Value\n{A},81.5,{A},12.25\n{B},82,{B},13\n",
    "a block for each tag": f"Tag: T1\nTime,Value\n{A},81.5\n{B},82\n\nTag: F1\nTime,Value\n{A},12.25\n{B},13\n",
    "WinCC log": '"VarName";"TimeString";"VarValue";"Validity";"Time_ms"\n'
    '"T1";"15.01.2024 08:00:00";81,5;1;45306333333,3\n'
    '"F1";"15.01.2024 08:00:00";12,25;1;45306333333,3\n"$RT_OFF$";"15.01.2024 08:00:30";0;2;45306333680,5\n'
    '"T1";"15.01.2024 08:01:00";82;1;45306334027,7\n"F1";"15.01.2024 08:01:00";13;1;45306334027,7\n'
    '"$RT_COUNT$";6;;;;\n',
    "WinCC trend": '"T1 Time";"T1 ValueY";"X Time";"X ValueY";"F1 Time";"F1 ValueY"\n'
    "1/15/2024 8:00:00 AM;81.5;;;1/15/2024 8:00:00 AM;12.25\n1/15/2024 8:01:00 AM;82;;;1/15/2024 8:01:00 AM;13\n",
    "Grafana rows": f"sep=;\nSeries;Time;Value\nT1;{A};81.5\nT1;{B};82\nF1;{A};12.25\nF1;{B};13\n",
    "Grafana formatted": '\ufeff"Time","T1","F1"\n'
    "2024-01-15 08:00:00,81.5 °C,12.25 kW\n2024-01-15 08:01:00,82 °C,13000 W\n",
    "Grafana unformatted": '"Time","T1","F1"\n1705305600000,81.5,12.25\n1705305660000,82,13\n',
    "InfluxDB 1": "name,tags,time,T1,F1\nplant,,1705305600000000000,81.5,12.25\nplant,,1705305660000000000,82,13\n",
    "InfluxDB 2": "".join(
        f"{ANNOTATIONS},result,table,_start,_time,_value,_field,_measurement\n"
        + "".join(f",,{table},2024-01-01T00:00:00Z,{at},{value},{tag},plant\n" for at, value in rows)
        + "\n"
        for table, (tag, rows) in enumerate({"T1": T1, "F1": F1}.items())
    ),
    "InfluxDB 2 pivoted": f",result,table,_start,_stop,_time,_measurement,T1,F1\n"
    f",_result,0,{A},{B},{A},plant,81.5,12.25\n"
    f",_result,0,{A},{B},{B},plant,82,13\n",
}


@pytest.mark.parametrize("kind", SAME)
def test_each_kind_of_export_reads_the_same(tags, kind):
    assert tags(SAME[kind]) == {"T1": T1, "F1": F1}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8-sig", "时间,温度,Расход"),
        ("utf-16", "时间,温度,Расход"),
        ("utf-16-le", "time,T1,F1"),
        ("utf-16-be", "time,T1,F1"),
        ("gbk", "时间,温度,流量"),
        ("gbk", "采集时间,一效温度(℃),进料流量"),
        ("cp932", "DATE,蒸気温度(℃),流量"),
        ("cp949", "시간,온도,유량"),
        ("cp1252", "time,µg/l,F1"),
        ("cp1251", "Время,T1,F1"),
        ("cp1251", "Дата,Температура верха,Расход"),
        ("cp1252", "Time,T1 [°C],F1"),
        ("cp1252", "Time,T1 °C,F1 m³/h"),
        ("cp1252", "Zeit,Füllstand,Durchfluß"),
        ("cp1252", "Data,Pressão,Vazão"),
        ("cp1252", "Date,Température,Débit"),
    ],
)
def test_encodings(tags, save, encoding, names):
    assert tags(save(f"{names}\r\n{ROWS * 50}", encoding=encoding)) == dict(
        zip(names.split(",")[1:], (T1, F1), strict=True)
    )


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Quality", "Good", "Bad"),
        ("Quality", "Good", "Comm Fail"),
        ("Quality", "192", "0"),
        ("Quality", "0x80", "0x4C"),
        ("Quality", "80", "4C"),
        ("Quality", "C0", "18"),
        ("StatusCode", "0", "2147483648"),
        ("Status", "0", "-248"),
        ("Validity", "1", "0"),
        ("Questionable", "False", "True"),
        ("质量", "好", "坏"),
    ],
)
def test_bad_quality_means_no_value(tags, name, good, bad):
    text = f"tag,time,value,{name}\nT1,{A},81.5,{good}\nT1,{B},0,{bad}\nF1,{A},1,{good}\n"
    assert tags(text) == {"T1": [(A, 81.5), (B, None)], "F1": [(A, 1)]}


@pytest.mark.parametrize(
    "header", ["T1,T1 Quality,F1,F1 Quality", "T1,Quality,F1,Quality", "T1,T1.status,F1,F1.status"]
)
def test_a_quality_column_speaks_only_for_its_tag(tags, header):
    assert tags(f"time,{header}\n{A},81.5,192,12.25,192\n{B},0,24,13,192\n") == {"T1": [(A, 81.5), (B, None)], "F1": F1}


@pytest.mark.parametrize(
    "name", ["Quality", "Q", "Status", "Residence time", "Product", "T1 status", "T", "NO", "TS", "DT", "Index", "Good"]
)
def test_a_measurement_may_have_a_suspicious_name(tags, name):
    assert tags(f"time,T1,{name}\n{ROWS}") == {"T1": T1, name: F1}


def test_tag_codes_are_preferred_to_descriptions(tags):
    assert tags(f",TI101,FI101\nTimestamp,Feed temperature,Feed flow\n{ROWS}") == {"TI101": T1, "FI101": F1}


def test_a_blank_cell_is_no_entry_but_a_bad_cell_is_one(tags):
    assert tags(f"time,T1,F1,L1\n{A},81.5,,Bad\n{B},I/O Timeout,13,Bad\n") == {
        "T1": [(A, 81.5), (B, None)],
        "F1": [(B, 13)],
        "L1": [(A, None), (B, None)],
    }


def test_a_tag_that_starts_late_is_found(tags):
    rows = "".join(f"{1705305600 + row},1,{'' if row < 900 else 2}\n" for row in range(901))
    assert tags("time,T1,F1\n" + rows)["F1"] == [("2024-01-15T08:15:00Z", 2)]


def test_pairs_keep_their_own_times(tags):
    assert tags(f"T1 Time;T1 ValueY;F1 Time;F1 ValueY\n{B};82;{A};12.25\n;;{B};13\n") == {"T1": T1[1:], "F1": F1}


def test_tags_that_never_share_a_time_are_still_told_apart(tags):
    rows = "".join(f"{1705305600 + row},{'TI101' if row % 2 else 'FI_200'},{row}\n" for row in range(4))
    assert {name: [v for _, v in tag] for name, tag in tags("time,Quelle,value\n" + rows).items()} == {
        "TI101": [1, 3],
        "FI_200": [0, 2],
    }


def test_numbered_instruments_are_told_apart(tags):
    found = tags(f"time,device_id,T1,F1\n{A},1,5,6\n{A},2,7,8\n{B},1,5,6\n{B},2,7,8\n")
    assert found["F1 (2)"] == [(A, 8), (B, 8)]


def test_tags_with_nothing_to_tell_them_apart_are_not_mixed(tags):
    rows = "".join(f"{1705305600 + row // 2},{row + 500 * (row % 2)}\n" for row in range(20))
    with pytest.raises(UserError, match="export the column that names them"):
        tags("time,value\n" + rows)


def test_times_that_lost_their_seconds_keep_one_value_each_only_if_told_to(tags):
    rows = "".join(f"2024-01-15 08:0{row // 4},{row}\n" for row in range(20))
    with pytest.raises(UserError, match="15 of the 20 values of 'T1' have the same time"):
        tags("time,T1\n" + rows)
    assert [value for _, value in tags("time,T1\n" + rows, keep_last=True)["T1"]] == [3, 7, 11, 15, 19]


def test_a_change_of_product_does_not_split_a_tag(tags):
    rows = "".join(f"{1705305600 + row},{'A' if row < 10 else 'B'},1,2\n" for row in range(20))
    assert list(tags("time,Product,T1,F1\n" + rows)) == ["T1", "F1"]


def test_series_of_one_field_are_told_apart(tags):
    text = f"_time,_value,_field,_measurement,line\n{A},1,flow,plant,1\n{B},2,flow,plant,2\n"
    assert tags(text) == {"flow (1)": [(A, 1)], "flow (2)": [(B, 2)]}


@pytest.mark.parametrize("header", ["", "Timestamp;Value\n"])
def test_files_of_one_tag_each_are_named_after_it(tags, save, header):
    files = save(f"{header}{A};81,5\n{B};82\n ; \n", "T1.csv"), save(f"{header}{A};12,25\n{B};13\n", "F1.csv")
    assert tags(*files) == {"T1": T1, "F1": F1}


def test_overlapping_files_merge_and_the_later_value_stands(save):
    files = [save(WIDE, "a.csv"), save(f"TIME,t1\n{B},90\n", "b.csv")]
    found = read_tags(files, ReadOptions())
    assert found.series["T1"].values.tolist() == [81.5, 90]
    assert "give way to a later one of the same tag and time: 1" in str(found.summary)


def test_files_in_different_units_are_not_merged(tags, save):
    files = [save(f"time,T1\n,{unit}\n{A},1\n", f"{at}.csv") for at, unit in enumerate(("°C", "degC", "°F"))]
    assert tags(*files[:2]) == {"T1": [(A, 1)]}
    with pytest.raises(UserError, match="in one unit"):
        tags(*files)


def test_units_and_summary(save):
    found = read_tags([save(f"time,T1 (°C),F1\n,,t/h\n{ROWS}2024-01-15T08:02:00Z,,\nTotal,1,2\n")], ReadOptions())
    assert found.units == {"T1 (°C)": "°C", "F1": "t/h"}
    assert (found.summary.rows_used, found.summary.skipped) == (2, {"no value": 1, "no readable time": 1})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("%PDF-1.4", "a PDF document"),
        ("<HTML><table>", "a web page"),
        ("," * 100_000 + "x\n", "5,000 columns"),
        ("time,T1\n", "no rows"),
        ("T1,F1\n1,2\n3,4\n", "no column of dates"),
        ("time,T1\n08:00,2\n08:01,4\n", "no column of dates"),
        (f"time,note\n{A},started\n", "no column of numbers"),
        (f"time,T1\n{A},81,5\n", "more cells than the header"),
        (f'time,T1,note\n{A},1,"open\n{B},2,x\n', "quotation mark"),
        (f"time,T1\n{A}," + "1" * 1_200_000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_file_and_the_cause(tags, text, cause):
    with pytest.raises(UserError, match=f"export.csv.*{cause}"):
        tags(text)
