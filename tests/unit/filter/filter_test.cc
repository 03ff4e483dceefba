#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <random>
#include <set>

#include "store/filter/rg-filter-run.h"
#include "tests/unit/filter/scan-model.h"

namespace {

using namespace std::string_literals;
using Filter = std::shared_ptr<RgFilter>;
using Strings = std::vector<std::string>;

RgSlice Slice(const std::string &text) {
  return rg_slice(text.data(), text.size());
}

Filter Own(RgFilter *filter, GError *error) {
  if (filter == nullptr)
    throw std::runtime_error(error->message);
  return {filter, rg_filter_unref};
}

Filter Parse(const std::string &text) {
  g_autoptr(GError) error = nullptr;
  RgFilter *filter = rg_filter_parse_text(Slice(text), &error);
  return Own(filter, error);
}

Filter Make(const RgFilterSpec &spec) {
  g_autoptr(GError) error = nullptr;
  RgFilter *filter = rg_filter_new(&spec, &error);
  return Own(filter, error);
}

Filter Combine(RgFilterKind kind, const std::vector<Filter> &members) {
  std::vector<RgFilter *> raw;
  raw.reserve(members.size());
  for (const Filter &member : members)
    raw.push_back(member.get());
  g_autoptr(GError) error = nullptr;
  RgFilter *filter = rg_filter_combine(kind, raw.data(), raw.size(), &error);
  return Own(filter, error);
}

Filter Fuzzy(const Strings &patterns) {
  std::deque<std::string> masks;
  std::vector<RgFuzzyKey> keys;
  for (const std::string &pattern : patterns) {
    std::string &mask = masks.emplace_back();
    for (char byte : pattern)
      mask += static_cast<char>(byte == '?');
    keys.push_back({Slice(pattern), Slice(mask)});
  }
  RgFilterSpec spec{};
  spec.kind = RG_FILTER_FUZZY_ROW;
  spec.fuzzy_keys = keys.data();
  spec.n_items = keys.size();
  return Make(spec);
}

Filter Ranges(const std::vector<RgFilterRange> &ranges) {
  RgFilterSpec spec{};
  spec.kind = RG_FILTER_MULTI_ROW_RANGE;
  spec.ranges = ranges.data();
  spec.n_items = ranges.size();
  return Make(spec);
}

std::string Pack(const Filter &filter) {
  g_autoptr(GBytes) bytes = rg_filter_to_protobuf(filter.get());
  return {static_cast<const char *>(g_bytes_get_data(bytes, nullptr)), g_bytes_get_size(bytes)};
}

std::string TextError(const std::string &text) {
  g_autoptr(GError) error = nullptr;
  g_autoptr(RgFilter) filter = rg_filter_parse_text(Slice(text), &error);
  return filter ? "accepted" : error->message;
}

std::string Repeat(const std::string &text, int count) {
  std::string repeated;
  while (count-- > 0)
    repeated += text;
  return repeated;
}

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

class Table {
 public:
  // Cells come in storage order.
  void Add(const std::string &key, const std::string &column, gint64 timestamp, const std::string &value) {
    if (rows_.empty() || !rg_slice_equal(rows_.back().key, Slice(key))) {
      rows_.push_back({Keep(key), nullptr, 0, FALSE});
      cells_.emplace_back();
    }
    RgColumn parts = rg_column_parse(Keep(column));
    cells_.back().push_back({parts.family, parts.qualifier, Keep(value), timestamp, 0, FALSE, RG_CELL_PUT});
    rows_.back().cells = cells_.back().data();
    rows_.back().n_cells++;
  }

  std::string Scan(const Filter &filter) {
    model.rows = rows_.data();
    model.n_rows = rows_.size();
    g_autofree char *answer = scan_model_run(&model, filter.get());
    return answer;
  }

  ScanModel model{nullptr, 0, 0, 1, FALSE, TRUE, 0, 0};

 private:
  RgSlice Keep(const std::string &bytes) { return Slice(bytes_.emplace_back(bytes)); }

  std::deque<std::string> bytes_;
  std::deque<std::vector<RgCell>> cells_;
  std::vector<RgRow> rows_;
};

// ---- Text ----

TEST(FilterText, AnErrorGivesItsPositionAndWhatWasExpected) {
  EXPECT_EQ(TextError("PrefixFilter(a)"),
            "Incorrect Filter String at position 14: expected a string in single quotes, but found: a)");
  EXPECT_HAS(TextError(" "), "position 2: expected the name of a filter, SKIP, WHILE or (, but the text ends");
  EXPECT_HAS(TextError("PrefixFilter('a)"), "position 14: expected a string with a closing quote");
  EXPECT_HAS(TextError("KeyOnlyFilter() and PageFilter(1)"), "position 17: expected AND, OR or the end");
  EXPECT_HAS(TextError("(KeyOnlyFilter()"), "position 17: expected AND, OR or )");
  EXPECT_HAS(TextError("ValueFilter(<,'substring:a')"), "position 13: expected = or !=");
  EXPECT_HAS(TextError("PageFilter(9223372036854775808)"), "position 12: expected a number");
  EXPECT_HAS(TextError("KeyOnlyFilter() OR RowFilter(=,'regexstring:(a')"), "position 20: Cannot use the regular");
  EXPECT_HAS(TextError("Prefixfiltr('a')"), "Prefixfiltr not supported; the nearest known name is PrefixFilter");
  EXPECT_HAS(TextError("FuzzyRowFilter('a')"), "exists only as a filter object");
}

TEST(FilterText, AcceptsWhatOnlyDefectsKeepFromHBase) {
  EXPECT_EQ(Pack(Parse("(PageFilter(1) OR\tKeyOnlyFilter()\nAND SKIP ColumnPaginationFilter(1,\t2))")),
            Pack(Parse("PageFilter(1) OR (KeyOnlyFilter() AND (SKIP ColumnPaginationFilter(1,2)))")));
}

TEST(FilterText, HasLimitsAboveRealUse) {
  EXPECT_EQ(TextError(Repeat("PrefixFilter('a') OR ", 30000) + "PageFilter(1)"), "accepted");
  EXPECT_EQ(TextError(Repeat("(", 400) + "PageFilter(1)" + Repeat(" OR PageFilter(2))", 400)), "accepted");
  EXPECT_HAS(TextError(Repeat("(", 100000)), "deeper than the limit of 500");
  EXPECT_HAS(TextError(Repeat("SKIP ", 100000)), "deeper than the limit of 500");
  EXPECT_HAS(TextError(Repeat("PageFilter(1) OR ", 100000)), "limit of 64 MiB");
  EXPECT_HAS(TextError(std::string(RG_MAX_FILTER_INPUT_BYTES + 1, ' ')), "limit of 16 MiB");
}

// ---- Protobuf ----

std::string Field(int number, const std::string &bytes) {
  std::string field(1, static_cast<char>(number << 3 | 2));
  size_t size = bytes.size();
  for (; size > 127; size >>= 7)
    field += static_cast<char>(size | 128);
  return field + static_cast<char>(size) + bytes;
}

std::string Named(const std::string &name, const std::string &payload) {
  return Field(1, RG_FILTER_PACKAGE + name) + Field(2, payload);
}

std::string ProtobufError(const std::string &bytes) {
  g_autoptr(GError) error = nullptr;
  g_autoptr(RgFilter) filter = rg_filter_parse_protobuf(Slice(bytes), &error);
  return filter ? "accepted" : (rg_error_can_retry(error) ? "retry: " : "final: ") + std::string(error->message);
}

TEST(FilterProtobuf, IsWrittenAsJavaWritesIt) {
  std::string red = Named("BinaryComparator", Field(1, Field(1, "red")));
  EXPECT_EQ(Pack(Parse("SKIP ValueFilter(!=,'binary:red')")),
            Named("SkipFilter", Field(1, Named("ValueFilter", Field(1, "\x08\x03" + Field(2, red))))));
  EXPECT_EQ(Pack(Parse("ColumnRangeFilter('',true,'c',false)")),
            Named("ColumnRangeFilter", "\x10\x01" + Field(3, "c") + "\x20\x00"s));
  EXPECT_EQ(Pack(Fuzzy({"?-"})),
            Named("FuzzyRowFilter", Field(1, Field(1, "\0-"s) + Field(2, "\x02\xff")) + "\x10\x01"));
}

TEST(FilterProtobuf, OnlyABrokenOutermostMessageAllowsARetry) {
  EXPECT_HAS(ProtobufError(""), "retry: ");
  EXPECT_HAS(ProtobufError(Named("PageFilter", "")), "final: The protobuf message of PageFilter");
  EXPECT_HAS(ProtobufError(Named("FilterList", "\x08\x03")), "final: The operator 3");
  EXPECT_EQ(ProtobufError(Field(1, "com.example.MyPrefixFilter")),
            "final: The filter class 'com.example.MyPrefixFilter' is unknown; the nearest known one is PrefixFilter");
}

TEST(FilterProtobuf, NestingIsLimitedInDepthAndInMemory) {
  auto nest = [](std::string bytes, int levels) {
    while (levels-- > 0)
      bytes = Named("SkipFilter", Field(1, bytes));
    return bytes;
  };
  EXPECT_EQ(ProtobufError(nest(Named("FirstKeyOnlyFilter", ""), 499)), "accepted");
  EXPECT_HAS(ProtobufError(nest(Named("FirstKeyOnlyFilter", ""), 500)), "deeper than the limit of 500");
  EXPECT_HAS(ProtobufError(nest(Named("PrefixFilter", Field(1, std::string(4 << 20, 'x'))), 33)), "limit of 128 MiB");
}

// ---- Comparators ----

bool Passes(const std::string &value, RgCompareOp op, RgComparatorKind kind, const std::string &operand) {
  RgFilterSpec spec{};
  spec.kind = RG_FILTER_VALUE;
  spec.op = op;
  spec.comparator.kind = kind;
  spec.comparator.operand = Slice(operand);
  Table table;
  table.Add("r", "f:q", 1, value);
  return !table.Scan(Make(spec)).empty();
}

TEST(Comparator, DecimalsCompareByValue) {
  const Strings ascending = {
      "\x80\0\0\0\xff"s,                        // -1E+2147483648
      "\0\0\0\0\xff\0\0\0\0"s,                  // -4294967296
      "\0\0\0\0\x80"s,                          // -128
      "\0\0\0\x03\xf8\x31"s,                    // -1.999
      "\x7f\0\0\0\0"s,                          // 0
      "\x7f\xff\xff\xff\x01"s,                  // 1E-2147483647
      "\0\0\0\x0a\x03\x7e\x11\xd5\xff"s,        // 1.4999999999
      "\0\0\0\x01\x0f"s,                        // 1.5
      "\xff\xff\xff\xfe\x03"s,                  // 3E+2
      "\0\0\0\0\x01"s + std::string(99, '\0'),  // 2^792
  };
  for (size_t i = 0; i < ascending.size(); i++) {
    for (size_t j = 0; j < ascending.size(); j++)
      EXPECT_EQ(Passes(ascending[i], RG_COMPARE_LESS, RG_COMPARATOR_BIG_DECIMAL, ascending[j]), i < j) << i << " " << j;
  }
  EXPECT_TRUE(Passes("\0\0\0\x0a\x03\x7e\x11\xd6\0"s, RG_COMPARE_EQUAL, RG_COMPARATOR_BIG_DECIMAL, ascending[7]));
}

TEST(Comparator, DataThatIsNoNumberNeverPasses) {
  EXPECT_FALSE(Passes("abc", RG_COMPARE_NOT_EQUAL, RG_COMPARATOR_LONG, "12345678"));
  EXPECT_FALSE(Passes("abc", RG_COMPARE_NOT_EQUAL, RG_COMPARATOR_BIG_DECIMAL, "12345678"));
}

TEST(Comparator, SubstringsIgnoreCaseInAllOfUnicode) {
  EXPECT_TRUE(Passes("un CAFÉ", RG_COMPARE_EQUAL, RG_COMPARATOR_SUBSTRING, "Café"));
  EXPECT_TRUE(Passes("ΟΔΟΣ", RG_COMPARE_EQUAL, RG_COMPARATOR_SUBSTRING, "οδος"));
  EXPECT_TRUE(Passes("A\0\xfe"s, RG_COMPARE_EQUAL, RG_COMPARATOR_SUBSTRING, "a\0\xff"s));
  EXPECT_TRUE(Passes("@AZ[`az{@AZ[", RG_COMPARE_EQUAL, RG_COMPARATOR_SUBSTRING, "@az[`AZ{@az["));
  EXPECT_FALSE(Passes("@[ and more", RG_COMPARE_EQUAL, RG_COMPARATOR_SUBSTRING, "`{"));
}

// ---- Regular expressions ----

std::string Match(const std::string &pattern, const std::string &text, RgRegexScope scope = RG_REGEX_SEARCH) {
  g_autoptr(GError) error = nullptr;
  g_autoptr(RgRegex) regex = rg_regex_new(Slice(pattern), 0, scope, &error);
  g_autoptr(RgRegexWork) work = rg_regex_work_new();
  gboolean matched = FALSE;
  if (regex == nullptr || !rg_regex_match(regex, Slice(text), work, &matched, &error))
    return error->message;
  return matched ? "yes" : "no";
}

TEST(Regex, MeansWhatItDoesInJava) {
  const char *const cases[][3] = {
      // The pattern, a text that it finds, and one that it does not.
      {"(?i)café", "CAFé", "CAFÉ"},
      {"(?iu)café", "CAFÉ", "CAFE"},
      {"(?i)[^a-c]", "d", "B"},
      {"(a(?i)b)c", "aBc", "aBC"},
      {"(?i)(a)\\1", "aA", "ab"},
      {"^\\w+$", "a_1", "é"},
      {"(?U)^\\w\\W$", "é-", "éé"},
      {"(?iu)\\W", "é", "ks"},
      {"\\R\\n", "\r\n", "\n"},
      {"a\\b", "a-", "aé"},
      {"a.b", "a\vb", "a\u2028b"},
      {"a$", "a\r\n", "a\n\n"},
      {"(?m)^b", "a\u0085b", "a\vb"},
      {"(?m)\\r$", "\r\r", "\r\n"},
      {"(?d)a.b", "a\rb", "a\nb"},
      {"[a-z&&[^x]&&[^y]]", "z", "xy"},
      {"[^a[b]]", "c", "ab"},
      {"[[:alpha:]]", ":", "b"},
      {"[]a-]", "]", "b"},
      {"[^\\W_]", "a", "_-"},
      {"[\\Qa-c\\E]", "-", "b"},
      {"\\\\Q.", "\\Qx", "Q."},
      {"(?x) a\\ b # c", "a b", "ab"},
      {"\\0141\\cA\\e", "a\1\33", "a"},
      {"\\uD83D\\uDE00", "😀", "😁"},
      {"[\\u0080-\\uD8FF]", "中", "😀"},
      {"\\p{IsHan}\\P{IsAlphabetic}", "中-", "、-"},
      {"\\p{InCJKUnifiedIdeographs}", "中", "あ"},
      {"\\p{javaUpperCase}", "É", "é"},
      {"(a)\\11", "aa1", "aa"},
      {"^a\\x{fffd}b$", "a\xe4\xb8\x62", "a\xff\xff\x62"},
  };
  for (const auto &[pattern, found, missed] : cases) {
    EXPECT_EQ(Match(pattern, found), "yes") << pattern;
    EXPECT_EQ(Match(pattern, missed), "no") << pattern;
  }
}

TEST(Regex, RefusesWhatJavaRefuses) {
  for (const char *pattern : {"a{", "a{,2}", "a{2,1}", "(?P<n>a)", "(*ACCEPT)", "(?R)", "(?C1)", "\\K", "a**", "[b-a]",
                              "[a", "\\", "\\u12", "\\x{110000}", "\\p{Nope}", ")"})
    EXPECT_HAS(Match(pattern, ""), "Cannot use the regular expression") << pattern;
  EXPECT_HAS(Match(Repeat("[", 5000), ""), "deeper than the limit");
}

TEST(Regex, CanMatchAWholeName) {
  EXPECT_EQ(Match("a|ab", "ab", RG_REGEX_WHOLE), "yes");
  EXPECT_EQ(Match("a|b", "ab", RG_REGEX_WHOLE), "no");
}

TEST(Regex, OrdinaryPatternsWorkOnLongValues) {
  EXPECT_EQ(Match("needle\\d+$", Repeat("hay needle ", 100000) + "needle7"), "yes");
  EXPECT_EQ(Match("^(a|b)*$", Repeat("ab", 50000)), "yes");
}

TEST(Regex, QuadraticWorkOnOneLongValueIsAnError) {
  EXPECT_HAS(Match("a[ab]*[cd]", std::string(10 << 20, 'a')), "passed its work limit");
}

TEST(Regex, WorkAddsUpOverCells) {
  Table table;
  for (int i = 0; i < 5000; i++)
    table.Add("r", "f:" + std::to_string(10000 + i), 1, Repeat("a", 21) + "!");
  EXPECT_HAS(table.Scan(Parse("ValueFilter(=,'regexstring:^(a+)+$')")), "passed its work limit");
}

// ---- Seeks ----

TEST(Seeks, KeyFiltersVisitFewRowsInBothDirections) {
  Table table;
  for (int i = 1000; i < 4000; i++)
    table.Add(std::to_string(i), "f:q", 1, "v");
  const Filter filters[] = {
      Parse("ValueFilter(=,'binary:v') AND PrefixFilter('250')"),
      Parse("RowFilter(>,'binary:2499') AND RowFilter(<=,'binaryprefix:250') AND PageFilter(99)"),
      Parse("(PrefixFilter('1500') AND KeyOnlyFilter()) OR PrefixFilter('350')"),
      Parse("RowFilter(=,'regexstring:^250.')"),
      Ranges({{rg_slice_of_text("3500"), rg_slice_of_text("3505"), TRUE, TRUE},
              {rg_slice_of_text("15"), rg_slice_of_text("1505"), FALSE, FALSE}}),
      Fuzzy({"?50?"}),
  };
  for (const Filter &filter : filters) {
    for (bool reversed : {false, true}) {
      table.model.reversed = reversed;
      EXPECT_HAS(table.Scan(filter), "502 f:q=v");
      EXPECT_LT(table.model.n_keys_tested, 50U);
    }
  }
}

TEST(Skip, DoesNotAskItsMemberAboutTheKey) {
  Table table;
  for (const char *row : {"a1", "b1", "b2"})
    table.Add(row, "f:q", 1, "v");
  EXPECT_EQ(table.Scan(Combine(RG_FILTER_SKIP, {Fuzzy({"?1"})})), table.Scan(Parse("RowFilter(<,'binary:b2')")));
  EXPECT_HAS(table.Scan(Parse("SKIP RowFilter(<,'binary:b2')")), "b2 f:q=v");
  EXPECT_EQ(table.Scan(Parse("SKIP PrefixFilter('b')")), "");
  Filter range = Ranges({{rg_slice_of_text("a"), rg_slice_of_text("b2"), TRUE, FALSE}});
  EXPECT_EQ(table.Scan(Combine(RG_FILTER_SKIP, {range})), table.Scan(Parse("RowFilter(<,'binary:b2')")));
}

TEST(Lists, AMemberThatHasFinishedPassesNothing) {
  Table table;
  for (const char *row : {"a1", "b1", "b2"})
    table.Add(row, "f:q", 1, "v");
  EXPECT_EQ(table.Scan(Parse("SKIP (KeyOnlyFilter() AND PageFilter(0))")), "");
  EXPECT_EQ(table.Scan(Parse("(WHILE PrefixFilter('b')) OR SingleColumnValueFilter('f','x',=,'binary:v',true,true)")),
            "");
}

TEST(Seeks, ColumnFiltersVisitFewCells) {
  Table table;
  for (int i = 1000; i < 4000; i++)
    table.Add("r", "f:" + std::to_string(i), 1, "v");
  for (const char *text : {"ColumnRangeFilter('2500',true,'2510',false)", "MultipleColumnPrefixFilter('250','3999')",
                           "ValueFilter(=,'binary:v') AND ColumnPrefixFilter('2') AND ColumnPrefixFilter('25') AND "
                           "ColumnPaginationFilter(5,0)",
                           "QualifierFilter(=,'binary:2502') OR ColumnPrefixFilter('350')"}) {
    EXPECT_HAS(table.Scan(Parse(text)), "f:2502=v");
    EXPECT_LT(table.model.n_cells_offered, 20U) << text;
  }
}

// Tables and trees over so few words that filters often meet at their edges.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  unsigned Below(size_t bound) { return random_() % bound; }

  void Fill(Table *table) {
    for (const std::string &key : Words(14, 1)) {
      for (const char *family : {"f:", "g:"}) {
        for (const std::string &qualifier : Words(Below(6), 0)) {
          for (int timestamp = 1 + static_cast<int>(Below(3)); timestamp > 0; timestamp--)
            table->Add(key, family + qualifier, timestamp, Pick({"a", "b"}));
        }
      }
    }
  }

  Filter Tree(unsigned depth) {
    if (depth == 0 || Below(6) == 0)
      return Below(6) == 0 ? LeafWithoutText() : Parse(Leaf());
    if (Below(7) == 0)
      return Combine(Below(2) ? RG_FILTER_SKIP : RG_FILTER_WHILE, {Tree(depth - 1)});
    std::vector<Filter> members(Below(20) == 0 ? 0 : 2 + Below(2));
    for (Filter &member : members)
      member = Tree(Below(depth));
    return Combine(Below(2) ? RG_FILTER_AND : RG_FILTER_OR, members);
  }

 private:
  std::string Pick(const Strings &choices) { return choices[Below(choices.size())]; }

  std::string Word(unsigned least = 0, const std::string &letters = "\0aab\xff"s) {
    std::string word;
    for (unsigned size = least + Below(3); size > 0; size--)
      word += letters[Below(letters.size())];
    return word;
  }

  std::set<std::string> Words(unsigned most, unsigned least_size) {
    std::set<std::string> words;
    while (most-- > 0)
      words.insert(Word(least_size));
    return words;
  }

  std::string Expand(char placeholder) {
    switch (placeholder) {
      case '$':
        return Word();
      case '#':
        return Pick({"0", "1", "2", "3"});
      case '~':
        return Pick({"<", "<=", "=", "!=", ">=", ">"});
      case '%':
        return Pick({"true", "false"});
      case '@':
        return Pick({"a", "b"});
      default:
        return {placeholder};
    }
  }

  std::string Leaf() {
    static const Strings shapes = {
        "PrefixFilter('$')",
        "PrefixFilter('@')",
        "RowFilter(~,'binary:$')",
        "RowFilter(~,'binaryprefix:$')",
        "RowFilter(=,'regexstring:^@@?')",
        "InclusiveStopFilter('$')",
        "PageFilter(#)",
        "FamilyFilter(~,'binary:f')",
        "QualifierFilter(~,'binary:$')",
        "ValueFilter(=,'binary:@')",
        "ColumnValueFilter('f','@',=,'binary:@')",
        "ColumnPrefixFilter('$')",
        "ColumnPrefixFilter('@')",
        "MultipleColumnPrefixFilter('a$','b$')",
        "ColumnRangeFilter('$',%,'$',%)",
        "TimestampsFilter(#,#)",
        "KeyOnlyFilter(%)",
        "FirstKeyOnlyFilter()",
        "ColumnPaginationFilter(#,#)",
        "ColumnCountGetFilter(#)",
        "SingleColumnValueFilter('f','@',=,'binary:@',%,%)",
        "SingleColumnValueExcludeFilter('g','',=,'binary:@',%,%)",
        "DependentColumnFilter('f','@',%)",
    };
    std::string text;
    for (char character : Pick(shapes))
      text += Expand(character);
    return text;
  }

  Filter LeafWithoutText() {
    if (Below(3) == 0)
      return Fuzzy({Word(1, "\0ab\xff??"s), Word(2, "ab?")});
    const Strings ends = {Word(), Word(1), Word(1), Word(1)};
    if (Below(3) == 0) {
      RgFilterSpec spec{};
      spec.kind = RG_FILTER_COLUMN_PAGINATION;
      spec.limit = Below(3);
      spec.bytes = Slice(ends[0]);
      return Make(spec);
    }
    return Ranges({Range(ends[0], ends[1]), Range(ends[2], ends[3])});
  }

  RgFilterRange Range(const std::string &a, const std::string &b) {
    return {Slice(std::min(a, b)), Slice(std::max(a, b)), Below(2) == 0, Below(2) == 0};
  }

  std::mt19937 random_;
};

TEST(Seeks, NeverChangeAnAnswerAndNorDoesProtobuf) {
  const char *wanted = g_getenv("ROWGATE_TEST_SEEDS");
  unsigned n_seeds = wanted ? std::stoul(wanted) : 150;
  guint64 visits_saved = 0;
  for (unsigned seed = 0; seed < n_seeds; seed++) {
    Generator generator(seed);
    Table table;
    generator.Fill(&table);
    for (int round = 0; round < 50; round++) {
      Filter filter = generator.Tree(generator.Below(6));
      Filter copy(rg_filter_parse_protobuf(Slice(Pack(filter)), nullptr), rg_filter_unref);
      ASSERT_NE(copy, nullptr);
      table.model.rows_per_region = generator.Below(2) * 4;
      table.model.max_versions = 1 + generator.Below(3);
      for (bool reversed : {false, true}) {
        table.model.reversed = reversed;
        table.model.seeks = FALSE;
        std::string plain = table.Scan(filter);
        visits_saved += table.model.n_keys_tested + table.model.n_cells_offered;
        table.model.seeks = TRUE;
        ASSERT_EQ(table.Scan(copy), plain) << "seed " << seed << ", round " << round << ", reversed " << reversed;
        visits_saved -= table.model.n_keys_tested + table.model.n_cells_offered;
      }
    }
  }
  EXPECT_GT(visits_saved, 100U * n_seeds);
}

TEST(FilterKinds, EachSurvivesItsWireForm) {
  Filter member = Parse("KeyOnlyFilter()");
  RgFilter *members[] = {member.get()};
  for (int kind = 0; kind < RG_N_FILTER_KINDS; kind++) {
    RgFilterSpec spec{};
    spec.kind = static_cast<RgFilterKind>(kind);
    SCOPED_TRACE(rg_filter_kind_name(spec.kind));
    spec.comparator.kind = RG_COMPARATOR_BINARY;
    spec.comparator.operand = spec.bytes = spec.column.family = rg_slice_of_text("x");
    spec.limit = 3;
    spec.members = members;
    spec.n_items = rg_filter_kind_has_members(spec.kind);
    std::string packed = Pack(Make(spec));
    g_autoptr(GError) error = nullptr;
    RgFilter *parsed = rg_filter_parse_protobuf(Slice(packed), &error);
    Filter copy = Own(parsed, error);
    EXPECT_EQ(rg_filter_spec(copy.get())->kind, spec.kind);
    EXPECT_EQ(Pack(copy), packed);
  }
}

TEST(FilterKinds, StateAcrossRowsShowsThroughListsAndWrappers) {
  for (std::string text : {"PageFilter(1)", "PrefixFilter('a')", "InclusiveStopFilter('a')", "ColumnCountGetFilter(1)",
                           "WHILE KeyOnlyFilter()"}) {
    EXPECT_TRUE(rg_filter_is_stateful(Parse(text).get())) << text;
    EXPECT_TRUE(rg_filter_is_stateful(Parse("KeyOnlyFilter() OR SKIP " + text).get())) << text;
  }
  Filter stateless = Parse("RowFilter(>, 'binary:a') AND FirstKeyOnlyFilter() OR SKIP ValueFilter(=, 'binary:a')");
  EXPECT_FALSE(rg_filter_is_stateful(stateless.get()));
  EXPECT_FALSE(rg_filter_selects_row_ranges(stateless.get()));
  EXPECT_TRUE(rg_filter_selects_row_ranges(Combine(RG_FILTER_AND, {stateless, Fuzzy({"a?"})}).get()));
}

}  // namespace
