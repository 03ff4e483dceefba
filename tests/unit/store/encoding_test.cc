// Keys and pages. The literal bytes pin the disk format: a change that breaks them needs a new format version.
#include "store/leveldb/rows/rg-key.h"
#include "store/leveldb/rows/rg-page.h"
#include "store/leveldb/rows/rg-row-bloom.h"
#include "test_store.h"

using namespace std::string_literals;

namespace {

std::string AwkwardBytes(Rng &rng, size_t least) {
  std::string bytes(least + rng.Below(4), 0);
  for (char &byte : bytes)
    byte = "\0\1\2a\xFF"[rng.Below(5)];
  return bytes;
}

enum Kind { kHead, kBoundedPage, kLastPage };

struct Place {
  guint32 family;
  Kind kind;
  std::string row, qualifier;
  gint64 timestamp;

  auto Rank() const { return std::make_tuple(family, kind != kHead, row, kind, qualifier, -timestamp); }

  std::string Key() const {
    g_autoptr(GString) key = g_string_new(nullptr);
    if (kind == kHead)
      return Text(rg_key_of_head(key, family, Slice(row)));
    gsize len = rg_key_of_pages(key, family, Slice(row)).len;
    return Text(kind == kLastPage ? rg_key_set_last(key, len)
                                  : rg_key_set_bound(key, len, Slice(qualifier), timestamp));
  }
};

Place RandomPlace(Rng &rng) {
  Place place{rng.Pick<guint32>({1, 256}), static_cast<Kind>(rng.Below(3)), AwkwardBytes(rng, 1), "", 0};
  if (place.kind == kBoundedPage) {
    place.qualifier = AwkwardBytes(rng, 0);
    place.timestamp = rng.Pick<gint64>({RG_COLUMN_END, 0, 1, 255, 256, G_MAXINT64});
  }
  return place;
}

std::string EncodeHead(gint64 stamp, const Cells &markers, const Cells &cells) {
  std::vector<RgCell> borrowed;
  for (const Cell &marker : markers)
    borrowed.push_back(marker.Borrow());
  RgHead head{FALSE, stamp, FALSE, borrowed.data(), static_cast<guint>(borrowed.size()), FALSE, {}};
  g_autoptr(GString) page = g_string_new(nullptr);
  rg_page_start_head(page, &head);
  for (size_t i = 0; i < cells.size(); i++) {
    RgCell cell = cells[i].Borrow(), previous = cells[i ? i - 1 : 0].Borrow();
    rg_page_append_cell(page, &cell, i ? &previous : nullptr);
  }
  return Text(rg_slice_of_string(page));
}

// The markers, and then the cells. It reads from a block of the exact size, so that a sanitizer sees an overrun.
std::optional<Cells> DecodeHead(const std::string &page) {
  std::vector<char> exact(page.begin(), page.end());
  g_auto(RgArena) arena{};
  RgHead head;
  RgPageReader reader{};
  if (!rg_page_open_head(rg_slice(exact.data(), exact.size()), &arena, &head, &reader, nullptr))
    return std::nullopt;
  Cells cells;
  for (guint i = 0; i < head.n_markers; i++)
    cells.push_back(Cell::Of(head.markers[i]));
  while (rg_page_has_more(&reader)) {
    if (!rg_page_read(&reader))
      return std::nullopt;
    cells.push_back(Cell::Of(reader.cell));
  }
  return cells;
}

Cells RandomCells(Rng &rng, size_t most, const std::vector<RgCellType> &types) {
  Cells cells(rng.Below(most + 1));
  for (Cell &cell : cells) {
    cell = {"",
            rng.Pick<std::string>({"", "q", std::string(128, 'q')}),
            rng.OneIn(8) ? std::string(127 + rng.Below(2), 'v') : AwkwardBytes(rng, 0),
            rng.Pick<gint64>({0, 7, G_MAXINT64 - 1}),
            rng.Pick(types),
            rng.Pick<gint64>({-1, -1, 0, 5000})};
  }
  return cells;
}

TEST(Keys, HaveTheseBytes) {
  EXPECT_EQ((Place{1, kHead, "r\0w"s, "", 0}.Key()), "\0\0\0\1\0r\0w"s);
  EXPECT_EQ((Place{1, kLastPage, "r\0w"s, "", 0}.Key()), "\0\0\0\1\1r\0\xFFw\0\1\2"s);
  EXPECT_EQ((Place{258, kBoundedPage, "r", "q", 5}.Key()), "\0\0\1\2\1r\0\1\1q\0\1\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFA"s);
  EXPECT_EQ((Place{1, kBoundedPage, "r", "", RG_COLUMN_END}.Key()), "\0\0\0\1\1r\0\1\1\0\1\x80\0\0\0\0\0\0\0"s);
}

TEST(Keys, SortAsTheirPartsDo) {
  Rng rng(1);
  for (int i = 0; i < 20000; i++) {
    Place a = RandomPlace(rng), b = RandomPlace(rng);
    if (rng.OneIn(2))
      b.row = a.row;
    ASSERT_EQ(a.Key() < b.Key(), a.Rank() < b.Rank()) << testing::PrintToString(std::pair(a.Key(), b.Key()));
  }
}

TEST(Keys, GiveTheirPartsBack) {
  Rng rng(2);
  g_autoptr(GString) scratch = g_string_new(nullptr);
  for (int i = 0; i < 2000; i++) {
    Place place = RandomPlace(rng);
    std::string key = place.Key();
    ASSERT_TRUE(rg_key_parse_row(Slice(key), scratch));
    ASSERT_EQ(Text(rg_slice_of_string(scratch)), place.row);
    ASSERT_EQ(rg_key_family(Slice(key)), place.family);
    ASSERT_EQ(rg_slice_is_set(rg_key_head_row(Slice(key), place.family)), place.kind == kHead);
    if (place.kind == kHead)
      continue;
    gsize len = rg_key_of_pages(scratch, place.family, Slice(place.row)).len;
    ASSERT_EQ(rg_key_is_last_page(Slice(key), len), place.kind == kLastPage);
    ASSERT_EQ(rg_key_ends_column(Slice(key), len), place.kind == kLastPage || place.timestamp == RG_COLUMN_END);
  }
}

TEST(Pages, HaveTheseBytes) {
  Cells markers = {{"", "", "\0\0\0\0\0\0\0\x09"s, 2, RG_CELL_DELETE_FAMILY}};
  Cells cells = {{"", "x", "new", 7}, {"", "x", "old", 5}, {"", "y", "", 5, RG_CELL_PUT, 256}};
  EXPECT_EQ(EncodeHead(7, markers, cells),
            "\1\0"                                            // format, unused
            "\4\7\0\0\0\0\0\0\0"                              // has markers, stamp
            "\1\x0E\0\2\0\0\0\0\0\0\0\x08\0\0\0\0\0\0\0\x09"  // one marker
            "\x04\1x\7\0\0\0\0\0\0\0\3new"                    // a put
            "\x14\5\0\0\0\0\0\0\0\3old"                       // of the same qualifier
            "\x64\1y\0\1\0\0\0\0\0\0\0"s);                    // of the same time, with a TTL
}

TEST(Pages, GiveTheirCellsBackAndNoCellWhenCutShort) {
  Rng rng(3);
  for (int i = 0; i < 100; i++) {
    Cells all = RandomCells(rng, 2, {RG_CELL_DELETE_FAMILY, RG_CELL_DELETE_FAMILY_VERSION});
    Cells cells = RandomCells(rng, 6, {RG_CELL_PUT, RG_CELL_DELETE_VERSION, RG_CELL_DELETE_COLUMN});
    std::string page = EncodeHead(i, all, cells);
    all.insert(all.end(), cells.begin(), cells.end());
    ASSERT_EQ(DecodeHead(page), all);

    size_t readable = 0;  // only a cut between two cells can go unseen
    for (size_t len = 0; len < page.size(); len++) {
      if (std::optional<Cells> start = DecodeHead(page.substr(0, len))) {
        ASSERT_EQ(*start, Cells(all.begin(), all.begin() + start->size()));
        readable++;
      }
    }
    ASSERT_EQ(readable, cells.size());
  }
}

TEST(Pages, OfAnotherFormatAreRefused) {
  std::string page = EncodeHead(1, {}, {});
  page[0] = RG_EXTENDED_HEAD_FORMAT + 1;
  EXPECT_EQ(DecodeHead(page), std::nullopt);
  page = EncodeHead(1, {}, {});
  page[RG_PAGE_HEADER_BYTES] = 32;  // an unknown flag
  EXPECT_EQ(DecodeHead(page), std::nullopt);
}

TEST(Pages, WithFlagsThatTheFirstReleaseIgnoresHaveAFormatThatItRefuses) {
  RgHead plain{}, indexed{}, skippable{};
  indexed.indexed.version_below = 1;
  skippable.lacks_column_markers = TRUE;
  g_autoptr(GString) page = g_string_new(nullptr);
  for (const auto &[head, format] : {std::pair(plain, 1), std::pair(indexed, 2), std::pair(skippable, 2)}) {
    rg_page_start_head(page, &head);
    EXPECT_EQ(page->str[0], format);
  }
}

TEST(RowBloom, MissesNoRowAndStaysUsefulBeyondItsBudget) {
  for (gssize budget_bytes : {0, 20 << 10}) {
    gssize left = budget_bytes;
    RgRowBloom *bloom = rg_row_bloom_new(&left);
    auto count_matches = [bloom] {
      int count = 0;
      for (int i = 0; i < 20000; i++)
        count += rg_row_bloom_add(bloom, 1, rg_row_hash(Slice(std::to_string(i))));
      return count;
    };
    int false_matches = count_matches();
    EXPECT_TRUE(budget_bytes == 0 ? false_matches == 20000 : false_matches < 1000) << false_matches;
    EXPECT_EQ(count_matches(), 20000);
    rg_row_bloom_free(bloom);
    EXPECT_EQ(left, budget_bytes);
  }
}

}  // namespace
