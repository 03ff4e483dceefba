"""The Ruby that the shell knows, the faults that it points at, and its limits."""

import pytest

VALUES = {
    r"'\x00\'\\'": r'''"\\x00'\\"''',
    r'"\x0\x41\101\0\n\t\r\e\"\u00e9\u{1F600}\d\xff"': r'"\x00AA\x00\n\t\r\e\"é😀d\xFF"',
    '''"a#{"b#{1 + 1}" + '}'}c"''': '"ab2}c"',
    "[1_000, -1, 0x1F, 010, 1.5e3, 0.1 + 0.2, 1e20]": "[1000, -1, 31, 8, 1500.0, 0.30000000000000004, 1.0e+20]",
    "-9223372036854775808": "-9223372036854775808",
    "[1 + 2 * 3, (1 + 2) * 3, 10 - 2 - 3, -2 ** 2, 2 ** 3 ** 2]": "[7, 9, 5, -4, 512]",
    "[7 / 2, -7 / 2, -7 % 3, 7 % -3, 7.0 / 2]": "[3, -4, 2, -2, 3.5]",
    "[1 < 2, 2 <= 1, 'b' >= 'b', 1 == 1.0, [1] != [1], !nil, nil || 3, false && x]": (
        "[true, false, true, true, false, true, 3, false]"
    ),
    "{LIMIT: 1, :A => [2,], NAME => nil, 'NAME' => 3,}": '{:LIMIT=>1, :A=>[2], "NAME"=>3}',
    "[(1...3).to_a, ('08'..'11').to_a, ('y'..'ab').to_a, (3..1).to_a]": (
        '[[1, 2], ["08", "09", "10", "11"], ["y", "z", "aa", "ab"], []]'
    ),
    "'%05d|%-3s|%3s|%x|%.2f|%+d|%%' % [-42, 'é', 'b', 255, 2, 1]": '"-0042|é  |  b|ff|2.00|+1|%"',
    "['学生a'.reverse, '7'.rjust(4, 'ab'), 'é'.ljust(2), 255.to_s(16)]": '["a生学", "aba7", "é ", "ff"]',
    "s = 'abcde'; [s[0], s[-1], s[1, 2], s[1..-2], s[5], s[0...0]]": '["a", "e", "bc", "bcd", nil, ""]',
    "['a,b,,c,,'.split(','), ' a  b '.split, 'aXbX'.sub('X', '-'), 'aXbX'.gsub('X', '')]": (
        '[["a", "b", "", "c"], ["a", "b"], "a-bX", "ab"]'
    ),
    "%w[b a c].sort.reverse.reject { |x| x == 'b' }.map { |x| x.upcase }.join('-')": '"C-A"',
    "a = []; {'x' => 1}.each { |k, v| a << k << v }; %w(p).each_with_index { |x, i| a << i }; a": '["x", 1, 0]',
    "a = []; 9.downto(1) { |i| next if i.even?; break if i < 5; a << i }; a": "[9, 7, 5]",
    "[0.step(6, 3).to_a, (0...6).step(3).to_a, 2.times.map { |i| i }]": "[[0, 3, 6], [0, 3], [0, 1]]",
    "n = 0; while n < 3 do n += 1 end; n *= 2 until n > 10; n -1": "11",
    "x = 1; [5].each { |x| x += 1 }; for y in 1..2 do end; [x, y]": "[1, 2]",
    "h = {'a' => 1}; h['a'] += 1; h['b'] = 0; [h.keys, h.values, h['c']]": '[["a", "b"], [2, 0], nil]',
    "if false then 1 elsif nil then 2 else 3.odd? ? 4 : 5 end": "4",
    "[Bytes.toBytes(258), Bytes.toBytes(2.5), Bytes.toLong(Bytes.toBytes(-2))]": (
        r'["\x00\x00\x00\x00\x00\x00\x01\x02", "@\x04\x00\x00\x00\x00\x00\x00", -2]'
    ),
    "[java.lang.Long::MAX_VALUE, Digest::MD5.hexdigest('')[0, 8]]": '[9223372036854775807, "d41d8cd9"]',
    "[ENV['TZ'], rand(1), rand(5..5)]": '["UTC", 0, 5]',
}

RUBY = {
    "m = 2**62; [(-m - 1).abs - m, (m..m + 5) === m + 6, [1, 2].max_by { |n| m + n }, {a: m + 1} == {a: m + 1}]": (
        "[1, false, 2, true]"
    ),
    "m = Long::MAX_VALUE; list = [m - 1, nil, m - 2]; [m - 1 != m - 1, list.include?(m - 2), list.count(m - 1)]": (
        "[false, true, 1]"
    ),
    "[1250.round(-2), -1249.round(-2), 19.floor(-1), -19.ceil(-1), 7.round(2), 1e20.to_i]": (
        "[1300, -1200, 10, -10, 7, 100000000000000000000]"
    ),
    "s = '9900a-zé'; [s.delete('0-9'), s.count('0-9', '^0'), s.squeeze('1-9'), s.delete('^a-z'), s.count('a\\-z')]": (
        '["a-zé", 2, "900a-zé", "az", 3]'
    ),
    "['azé9'.tr('a-zé', 'A-ZÉ'), 'az9'.tr('^a-z', '*'), 'abc'.tr('a-c', 'xy'), 'abc'.tr('b', ''), 'a'.tr!('b', 'c')]": (
        '["AZÉ9", "az*", "xyy", "ac", nil]'
    ),
    "[(0.1 * 10).to_i, 19.99 * 100, 1e300, 2.5.round, '%.2f|%8.3e' % [2.675, 1.5], Bytes.toHex(Bytes.toBytes(0.1))]": (
        '[1, 1998.9999999999998, 1.0e+300, 3, "2.67|1.500e+00", "3fb999999999999a"]'
    ),
    "[2 ** 64, 89490200001234567890 + 1, 1 - 2 ** 64, (2 ** 64) / -3, (1 << 70) >> 69, '%x' % 2 ** 64]": (
        "[18446744073709551616, 89490200001234567891, -18446744073709551615, -6148914691236517206, 2, "
        '"10000000000000000"]'
    ),
    "n = Digest::MD5.hexdigest('').to_i(16); [n % 1000, n & 0xFFFF, n > 5, Long::MAX_VALUE - 7]": (
        "[366, 17022, true, 9223372036854775800]"
    ),
    "s = '学生ab'; [s[1], s[1..2], s[-3, 2], s.index('a'), s.size, s.b.size, s.chars, 'é'.upcase, s =~ /b/]": (
        '["生", "生a", "生a", 2, 4, 8, ["学", "生", "a", "b"], "É", 3]'
    ),
    r"['a1b22'.scan(/\d+/), 'a1'.sub(/(.)(.)/, '\2\1'), 'a.b'.gsub('.') { '#' }, 'a, b'.split(/,\s*/), 'f0'[/\h+/]]": (
        '[["1", "22"], "1a", "a#b", ["a", "b"], "f0"]'
    ),
    r"[('k=v' =~ /(?<key>\w)=(\w)/ and [$~[:key], $2]), (case 'Ab' when /^a/i then 1 end), %r{a/b}.match?('a/b')]": (
        '[["k", "v"], 1, true]'
    ),
    "[Time.utc(2024, 2, 9, 13).strftime('%F %T.%L|%-d %b %y|%I%p|%j|%z'), Time.parse('1970-01-02 01:00+0100').to_i]": (
        '["2024-02-09 13:00:00.000|9 Feb 24|01PM|040|+0000", 86400]'
    ),
    "[(Date.new(2024, 3, 1) - 1).to_s, (Date.parse('2024-01-31')..Date.parse('2024-02-01')).map(&:day)]": (
        '["2024-02-29", [31, 1]]'
    ),
    """f = java.text.SimpleDateFormat.new("yy/MM/dd'T'HH:mm"); f.setTimeZone(TimeZone.getTimeZone('GMT+8'))
    [f.parse('08/08/16T20:56', java.text.ParsePosition.new(0)).get_time, f.format(java.util.Date.new(0))]""": (
        '[1218891360000, "70/01/01T08:00"]'
    ),
    "[Bytes.toInt(Bytes.toBytes(7.to_java(:int))), [-2].pack('q>').unpack('q>'), Bytes.to_string('a'.to_java_bytes)]": (
        '[7, [-2], "a"]'
    ),
    "[('a'..'e').step(2).to_a, __FILE__, (raise rescue $!.nil?), Bytes.toBytes(java.lang.Integer.new(1)).size]": (
        '[["a", "c", "e"], "/dev/stdin", false, 4]'
    ),
    "m = Long::MAX_VALUE; [m - 1 < m - 2, m - 1 == m - 1, -m < 0, 5 > -m, [m, m - 1].min, (m - 1..m).count]": (
        "[false, true, true, true, 9223372036854775806, 2]"
    ),
    "<<~TEXT.lines\n  it's #{1 + 1}\n  if (\nTEXT\n": r"""["it's 2\n", "if (\n"]""",
    "def twice(n) n * 2 end; tries = 0; begin; raise 'x' if (tries += 1) < 3; twice(tries); rescue; retry; end": "6",
    "[defined?(Absent), !defined?(Bytes), [1, 2].sum, [3, 4].inject(:*), {a: 1}.map { |k, v| [k, v] }]": (
        "[nil, false, 3, 12, [[:a, 1]]]"
    ),
    "['" + "x" * 70_000 + "'.size, \"" + "\\x41" * 70_000 + '".size]': "[70000, 70000]",
}


@pytest.mark.parametrize("cases", [VALUES, RUBY], ids=["values", "ruby"])
def test_values(shell, cases):
    printed = shell("\n".join(f"v = ({source})\nputs v.inspect" for source in cases))
    assert dict(zip(cases, printed, strict=True)) == cases


def test_a_block_sees_variables_of_later_statements(shell):
    assert shell("a = 1\nadd = -> { a += 1 }\nb = 5\nadd.call\n[1].each { b += a }\nputs a, b") == ["2", "7"]


def test_files_are_read_and_written(shell, tmp_path):
    script = f"""path = '{tmp_path / "keys"}'
        File.open(path, 'w') {{ |file| file.puts '学,1', 'b,2' }}
        File.foreach(path) {{ |line| puts line.chomp.split(',')[0] }}
        p File.readlines(path, chomp: true), File.read(path).size"""
    assert shell(script) == ["学", "b", '["学,1", "b,2"]', "8"]


@pytest.mark.parametrize(
    "statement",
    [
        "org.apache.hadoop.hbase.client.Put.new('r')",
        "begin; HBaseConfiguration.create; rescue Exception; end",
        "begin; 'a'.unicode_normalize; rescue => e; end",
        "list_procedures",
        "list_peers",
        "scan 't', 'REGION_REPLICA_ID' => 1",
        "load 'checks.rb'",
    ],
)
def test_a_script_ends_at_what_only_hbase_can_run(shell, statement):
    result = shell.run(input=f"{statement}\nputs 6 * 7\n")
    assert (result.returncode, "42" in result.stdout.splitlines()) == (1, False)
    assert "Stopped at line 1" in result.stderr


def test_an_overflow_is_exact_or_ends_the_script(shell):
    result = shell.run(input="begin; puts 9223372036854775807 + 1; rescue => e; end")
    refused = (result.returncode, "does not fit an integer of 64 bits" in result.stderr) == (1, True)
    assert refused or "\n9223372036854775808\n" in result.stdout


def test_no_error_shows_the_environment(shell):
    for script in "ENV.nonsense", "ENV.to_h.nonsense", "ENV['LC_ALL'].nonsense", "scan ENV", "'a' + ENV":
        assert "C.UTF-8" not in shell.failure(script)


FAULTS = {
    "get ‘t’, 'r'": "SyntaxError (line 1, column 5: ‘ is a curly quote",
    "puts '学生', “a”": "column 12: “ is a curly quote",
    "get 't’": "column 5: this string is never closed; if a curly quote should end it",
    "get 't'，'r'": "， is a full-width character; retype it as ,",
    "scan 't', {LIMIT ⇒ 1}": "retype it as =>",
    "scan 't', FILTER => \"PrefixFilter(‘a’)\"": "FILTER has a curly quote",
    "put 't' 1": "column 9: syntax error",
    "puts 1; drop 'a b'": "line 1, column 9",
    "scan 't', {LIMIT 1}": "column 18: syntax error, unexpected integer literal, expected `=>`",
    "\nif true\n  puts 1": "line 2, column 1: this `if` has no `end`",
    "puts 1)": "this `)` closes nothing",
    "puts 09": "octal",
    'puts "\\xg"': "\\x needs one or two hexadecimal digits",
    "scna 't'": "undefined method `scna'; did you mean scan?",
    "scan 't', {LIMT => 1}": "NameError (line 1, column 12: uninitialized constant LIMT; did you mean LIMIT?",
    "'a'.revers": "did you mean reverse?",
    "'a' + 1": "TypeError (line 1, column 5: `+' needs a string, not 1",
    "1 / 0": "ZeroDivisionError",
    "break": "`break` is outside any loop",
    "'%d %d' % 1": "the format needs more than 1 values",
    "File.read('/no/such')": "No such file or directory",
    "begin; raise 'first'; rescue; raise; end": "RuntimeError (line 1, column 8: first",
    "ValueFiltr.new": "did you mean ValueFilter?",
    "RowFilter.new('a', 'b')": "needs an operator",
}

LIMITS = {
    "(" * 100_000: "can nest at most 200 deep",
    "!" * 100_000 + "1": "too complex",
    "1" + " + 1" * 100_000: "too complex",
    '"#{' * 10_000: "can nest at most 200 deep",
    "'ab' * 10 ** 15": "can take at most 1024 MiB",
    "'%99999999999d' % 1": "width can be at most",
    "a = []; a << a; scan a": "can nest at most 32 deep",
    "a = []; 100_000.times { a = [a] }; a.join": "stack level too deep",
    "def f = f; f": "stack level too deep",
    "(('a' * 40) + 'b') =~ /^(a+)+$/": "match limit",
    "f = KeyOnlyFilter.new; 9999.times { f = SkipFilter.new(f) }": "500",
}


@pytest.mark.parametrize("cases", [FAULTS, LIMITS], ids=["faults", "limits"])
def test_a_fault_names_its_cause_and_place(shell, cases):
    for script, expected in cases.items():
        assert expected in shell.failure(script).replace("/dev/stdin, ", ""), script[:80]


def test_a_fault_has_a_caret_under_it(shell):
    assert shell.failure("x = 1\nputs '学', y").splitlines()[1:] == ["  puts '学', y", "             ^"]


def test_no_line_of_a_faulty_block_runs(shell):
    result = shell.run(input="if false\n  puts “a”\n  puts 'in' + 'side'\nend\nputs 'af' + 'ter'\n")
    assert "inside" not in result.stdout
    assert "SyntaxError (line 2, column 8" in result.stdout
    assert "after" in result.stdout


def test_text_pasted_from_a_tutorial_runs(shell):
    script = (
        "hbase(main):001:0> puts\u00a01\nhbase:002:0> puts [2,\nhbase:003:1* 3]\n=begin\nputs 0\n=end\nhbase> puts 4"
    )
    assert shell(script) == ["1", "2", "3", "4"]


def test_a_string_that_spans_lines_is_the_same_with_crlf(shell):
    assert shell('puts "a\r\nb\\\r\nc".inspect\r\n') == [r'"a\nbc"']


def test_lines_may_end_in_carriage_returns_alone(shell):
    assert shell("# comment\rputs 1,\r 2 \\\r + 1\rputs 4\r") == ["1", "3", "4"]


def test_a_long_statement_is_within_the_limits(shell):
    keys = ",\n".join(f"'{number}'" for number in range(50_000))
    assert shell(f"keys = [\n{keys}\n]\nputs keys.size") == ["50000"]
