"""What the recordings leave out: above all, the places where HBase's shell hurts its users."""

import base64

import pytest

from integration.shell.conftest import Shell


@pytest.fixture
def t(table):
    """The start of a script in which `t` is a new table with the families f and g."""
    return f"t = get_table '{table}'; "


def cells(rows):
    return [(row["row"], cell["column"], cell["value"]) for row in rows for cell in row["cells"]]


def test_a_qualifier_keeps_its_colons(shell, t):
    shell(t + "t.put 'r', 'f:http://a', 1; t.put 'r', 'f:http', 2; t.incr 'r', 'f:a:toInt'")
    assert cells(shell.result(t + "t.get 'r', 'f:http://a', 'f:a:toInt:toLong'")) == [
        ("r", "f:a:toInt", 1),
        ("r", "f:http://a", "1"),
    ]
    assert cells(shell.result(t + "t.delete 'r', 'f:http://a'; t.deleteall 'r', 'f:a:toInt'; t.scan")) == [
        ("r", "f:http", "2")
    ]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("t.scan 'LIMT' => 1", 'Unknown option "LIMT"; did you mean LIMIT?'),
        ("t.scan limit: 1", "did you mean LIMIT?"),
        ("t.get 'r', {LIMIT => 1}", "the options here are COLUMN"),
        ("t.count 'INTERVALL' => 1", "did you mean INTERVAL?"),
        ("t.put 'r', 'f:q', 1, {'TLL' => 1}", "did you mean TTL?"),
        ("t.put 'r', 'f:a', 1, 'f:b', 2", "A put writes one cell"),
        ("t.scan LIMIT => 'x'", "LIMIT must be a whole number"),
        ("t.scan FORMATTER => 'toStrng'", "did you mean toString?"),
        ("t.scan TIMERANGE => [2, 1]", "The end of TIMERANGE"),
        ("t.get COLUMN => 'f'", "needs a string"),
        ("t.delete 'r', 'f'", "deleteall takes a family or a row"),
        ("t.deleteall ROWPREFIXFILTER => ''", "to delete all rows, truncate"),
        ("t.put 'r', 'f:q', 'abc'; t.get 'r', 'f:q:toInt'", "Wrong length: 3, expected 4"),
        ("alter t, READONLY", "READONLY needs `=> value`"),
        ("alter t, DURABILITY => 'fast'", "DURABILITY must be"),
        ("alter t, 'delete' => 'x'", "has no column family 'x'"),
        ("create 'never', 'f', SPLITS_FILE => '/no/such'", "Cannot read the splits file /no/such"),
        ("create 'never', 'f', NUMREGIONS => 10 ** 9, SPLITALGO => 'UniformSplit'", "from 1 to 10001"),
        ("user_permission", "DISABLED: Security features are not available"),
    ],
)
def test_a_mistake_is_an_error_that_says_why(shell, t, command, expected):
    assert expected in shell.failure(t + command)


def test_a_misplaced_setting_warns_and_says_where_it_goes(shell, table_name):
    result = shell.run("-c", f"create '{table_name}', {{NAME => 'f', SPLITS => ['a']}}, VERSIONS => 3")
    assert "Unknown argument ignored for column family f: SPLITS" in result.stdout
    assert "An argument ignored (unknown or overridden): VERSIONS" in result.stdout
    assert "SPLITS belongs to the table" in result.stderr
    assert "VERSIONS belongs to a family" in result.stderr


def test_symbol_keys_and_versions_alone_work(shell, t):
    shell(t + "for ts in 1..3 do t.put 'a', 'f:q', ts, ts end; t.put 'b', 'f:q', 0")
    assert shell.rows(t + "t.scan({LIMIT: 1})") == shell.rows(t + "t.scan :LIMIT => 1") == ["a"]
    assert [value for *_, value in cells(shell.result(t + "t.get 'a', VERSIONS => 2"))] == ["3", "2"]


def test_prefix_delete_works_for_any_bytes(shell, t):
    shell(t + r"""["\xFE\xFF", "\xFF", "\xFF\xFF\x00", "学生", "学\\x41", "孧"].each { |key| t.put key, 'f:q', 1 }""")
    shell(t + r"""t.deleteall ROWPREFIXFILTER => "\xFF"; t.deleteall ROWPREFIXFILTER => '学'""")
    assert shell.rows(t + "t.scan") == ["孧", {"base64": base64.b64encode(b"\xfe\xff").decode()}]


def test_prefix_delete_goes_on_past_one_fetch(shell, thrift1, table, t):
    keys = [f"a{number}" for number in range(2500)] + ["b"]
    thrift1.mutateRows(table, [{"row": key, "mutations": [{"column": "f:q", "value": "v"}]} for key in keys])
    assert shell.rows(t + "t.deleteall ROWPREFIXFILTER => 'a'; t.scan") == ["b"]


def test_a_range_delete_spares_its_stop_row(shell, t):
    shell(t + "%w[a b c d].each { |key| t.put key, 'f:q', 1 }")
    assert "STARTROW is empty" in shell.failure(t + "t.deleteall STARTROW => nil, STOPROW => 'd'")
    assert shell.rows(t + "t.deleteall STARTROW => 'b', STOPROW => 'd'; t.scan") == ["a", "d"]


def test_a_block_is_given_each_row(shell, thrift1, table, t):
    rows = [{"row": f"{n:04}", "mutations": [{"column": "f:q", "value": str(n)}]} for n in range(2500)]
    thrift1.mutateRows(table, rows)
    script = """sum = 0
        p t.scan { |row, values| sum += values['f:q'].to_i }, sum
        t.scan(STARTROW => '0007') { |row, values| t.put row, 'g:n', Bytes.toBytes(5), 9; break }
        t.get('0007', 'g:n:toLong') { |row, values, cells| p row, values['g:n'], cells[0]['timestamp'] }"""
    assert shell(t + script) == ["2500", str(sum(range(2500))), '"0007"', "5", "9"]


def test_a_switch_gives_the_state_that_it_had(own_shell):
    assert own_shell("balance_switch false; balancer_enabled") == ["Previous balancer state : true", "false"]
    script = "splitormerge_switch 'SPLIT', false; splitormerge_enabled 'SPLIT'; splitormerge_enabled 'MERGE'"
    assert own_shell(script) == ["true", "false", "true"]


def test_truncating_one_region_and_merging_several(shell, table_name):
    t = f"t = get_table '{table_name}'; "
    shell(f"create '{table_name}', 'f', SPLITS => %w[b c]; {t} %w[a b c].each {{ |key| t.put key, 'f:q', 1 }}")
    names = [region["encoded"] for region in shell.result(t + "list_regions t")]
    assert shell.rows(t + f"truncate_region '{names[1]}'; t.scan") == ["a", "c"]
    names = [region["encoded"] for region in shell.result(t + "list_regions t")]
    assert shell.result(t + f"merge_region {names}; get_splits t") == []


def test_the_slow_log_is_read_and_cleared(start_server):
    shell = Shell(start_server("--slow-call", "1ms"))
    shell("create 't', 'f', NUMREGIONS => 50, SPLITALGO => 'HexStringSplit'; put 't', 'r', 'f:q', 'x' * 9_000_000")
    assert len(shell.result("get_slowlog_responses '*', {'LIMIT' => 1}")) == 1
    assert shell.result("clear_slowlog_responses; get_slowlog_responses '*', {'TABLE_NAME' => 't'}") == []


def test_a_prefix_narrows_the_range_in_both_directions(shell, t):
    shell(t + "%w[a b b1 b2 c].each { |key| t.put key, 'f:q', 1 }")
    assert shell.rows(t + "t.scan ROWPREFIXFILTER => 'b', STARTROW => 'b1'") == ["b1", "b2"]
    assert shell.rows(t + "t.scan ROWPREFIXFILTER => 'b', REVERSED => true") == ["b2", "b1", "b"]
    assert shell.rows(t + "t.scan ROWPREFIXFILTER => 'b', REVERSED => true, STARTROW => 'b1', STOPROW => 'b'") == ["b1"]


def test_count_lets_its_filter_see_every_column(shell, t):
    shell(t + "for key in 1..3 do t.put key, 'f:a', 0; t.put key, 'f:z', key end")
    assert shell.result(t + """t.count FILTER => "SingleColumnValueFilter('f', 'z', =, 'binary:2')" """) == 1


def test_filter_objects(shell, t):
    shell(t + "t.put 'a1', 'f:n', Bytes.toBytes(5); t.put 'b1', 'f:n', Bytes.toBytes(-5); t.put 'b2', 'f:x', 1")
    positive = "s = SingleColumnValueFilter.new('f', 'n', CompareOperator::GREATER, LongComparator.new(0)); "
    for make, expected in {
        positive + "f = s": ["a1", "b2"],
        positive + "s.setFilterIfMissing(true); f = s": ["a1"],
        "f = FilterList.new(FilterList::Operator::MUST_PASS_ONE, PrefixFilter.new('a'));"
        "f.addFilter(ColumnPrefixFilter.new('x'))": ["a1", "b2"],
        r'f = FuzzyRowFilter.new(Arrays.asList(Pair.new("?1", "\1\0")))': ["a1", "b1"],
        "f = MultiRowRangeFilter.new([MultiRowRangeFilter::RowRange.new('b1', false, nil, true)])": ["b2"],
    }.items():
        assert shell.rows(f"{t}{make}; t.scan FILTER => f") == expected, make


def test_a_cell_expires_with_its_ttl(shell, t):
    shell(t + "t.put 'old', 'f:q', 1, 1000, {TTL => 5}; t.put 'new', 'f:q', 1, {TTL => 600_000}")
    assert shell.rows(t + "t.scan") == ["new"]


@pytest.mark.parametrize(
    ("options", "first", "last"),
    [
        ("NUMREGIONS => 10, SPLITALGO => 'HexStringSplit'", "19999999", "e6666661"),
        ("NUMREGIONS => 4, SPLITALGO => 'HexStringSplit'", "40000000", "c0000000"),
        ("NUMREGIONS => 15, SPLITALGO => 'DecimalStringSplit'", "06666666", "93333324"),
        ("NUMREGIONS => 4, SPLITALGO => 'UniformSplit'", "@" + r"\x00" * 7, r"\xC0" + r"\x00" * 7),
        ("SPLITS_FILE => '{file}'", "a", r"\x80"),
    ],
)
def test_split_keys(shell, table_name, tmp_path, options, first, last):
    file = tmp_path / "keys.txt"
    file.write_bytes(b"\xef\xbb\xbfm\r\n\r\n\\x80\r\na")
    keys = shell(f"create '{table_name}', 'f', {options.format(file=file)}; get_splits '{table_name}'")[2:]
    assert (keys[0], keys[-1]) == (first, last)


def test_split_and_merge_by_the_names_that_listings_print(shell, table, t):
    shell(t + r"""t.put 'a', 'f:q', 1; split t, "m\x00"; split t, 'x'""")
    regions = shell.result(t + "list_regions t")
    assert [region["start"] for region in regions] == ["", "m\0", "x"]
    printed_name = shell(t + "list_regions t, {}, ['REGION_NAME']")[3].strip(" |")
    shell(f"merge_region '{regions[0]['encoded']}', '{printed_name}'")
    assert shell.result(t + "get_splits t") == ["x"]
    assert shell.result(t + "locate_region t, 'x'")["start"] == "x"
    meta = cells(shell.result(f"scan 'hbase:meta', ROWPREFIXFILTER => '{table},', COLUMNS => 'info:state'"))
    assert [(row.split(",")[1], state) for row, _, state in meta] == [("", "OPEN"), ("x", "OPEN")]
    between = f"STARTROW => '{table} ', STOPROW => '{table}-', COLUMNS => 'info:state'"
    assert cells(shell.result(f"scan 'hbase:meta', {between}")) == meta


def test_what_describe_prints_can_be_pasted_into_create(shell, table_name):
    family = "{NAME => 'f', TTL => '1 day 2 hours', BLOCKSIZE => '16KB', CONFIGURATION => {'a' => 1}, IS_MOB => true}"
    printed = shell(f"create '{table_name}', {family}; describe '{table_name}'")[4]
    assert "TTL => '93600 SECONDS (1 DAY 2 HOURS)'" in printed
    assert "BLOCKSIZE => '16384', IS_MOB => 'true', CONFIGURATION => {'a' => '1'}" in printed
    assert shell(f"create '{table_name}2', {printed}; describe '{table_name}2'")[4] == printed


def test_a_cloned_schema_keeps_the_split_keys(shell, table_name):
    shell(f"create '{table_name}', 'f', SPLITS => ['m']; clone_table_schema '{table_name}', '{table_name}2'")
    assert shell.result(f"get_splits '{table_name}2'") == ["m"]


def test_snapshots_of_one_table(shell, table, t):
    shell(t + f"t.snapshot '{table}-1'")
    assert [(item["name"], item["table"]) for item in shell.result(f"list_table_snapshots '{table}'")] == [
        (f"{table}-1", table)
    ]


def test_the_answer_to_a_question_is_the_next_line(shell, table):
    def run(script, *arguments):
        return shell.run(*arguments, input=script.replace("T", f"'{table}'")).stdout

    assert "=> true" in run("disable_all T\nn\nis_enabled T\n")
    unanswered = run("disable_all T\nis_enabled T\n")
    assert "ERROR: Nothing was disabled" in unanswered
    assert "=> true" in unanswered
    assert "=> false" in run("disable_all T\ny\nis_enabled T\n")
    assert "1 tables successfully dropped" in run("y\n", "-c", f"drop_all '{table}'")


def test_status_counts_regions(own_shell):
    own_shell("create 't', 'f', SPLITS => ['a', 'b']")
    assert own_shell("status") == ["1 active master, 0 backup masters, 1 servers, 0 dead, 3.0000 average load"]
    assert '        "t" ENABLED, regions=3, bytes=0' in own_shell("status 'detailed'")
