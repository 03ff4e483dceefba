// The codec against c_glib's own protocols, the message scanner, and the patched generated code.
#include <gtest/gtest.h>
#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>
#include <thrift/c_glib/transport/thrift_memory_buffer.h>

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "thrift/rg-descriptor.h"
#include "thrift/rg-message.h"
#include "thrift/rg-wire-copy.h"

namespace {

using namespace std::string_literals;

constexpr gsize kLimit = 1 << 20;

std::string Text(RgSlice bytes) {
  return {reinterpret_cast<const char *>(bytes.data), bytes.len};
}

GByteArray *Binary(const std::string &text) {
  return rg_slice_to_array(rg_slice(text.data(), text.size()));
}

// Each test runs for the binary protocol, then for the compact one.
class Wire : public testing::TestWithParam<bool> {
 protected:
  static std::string Write(const std::function<void(RgWireWriter *)> &write, bool compact = GetParam()) {
    g_auto(RgWireWriter) out = {};
    out.compact = compact;
    write(&out);
    return Text(rg_slice(out.data, out.len));
  }

  static std::string Struct(const std::function<void(RgWireWriter *)> &fields) {
    return Write([&](RgWireWriter *out) {
      rg_wire_write_struct_begin(out);
      fields(out);
      rg_wire_write_struct_end(out);
    });
  }

  static std::string Call(const std::function<void(RgWireWriter *)> &fields) {
    return Write([&](RgWireWriter *out) {
      RgWireHeader header = {rg_slice("get", 3), T_CALL, -7};
      rg_wire_write_header(out, &header);
      fields(out);
      rg_wire_write_struct_end(out);
    });
  }

  static std::string Encode(gpointer object) {
    return Write([&](RgWireWriter *out) { rg_generated_write(out, object); });
  }

  static RgWireReader Reader(const std::string &bytes) {
    return rg_wire_reader(bytes.data(), bytes.size(), GetParam());
  }

  static std::string ReadError(const std::string &bytes, GType type) {
    RgWireReader in = Reader(bytes);
    g_autoptr(GError) error = nullptr;
    RG_AUTO_OBJECT gpointer object = rg_generated_read(&in, type, &error);
    return object ? "" : error->message;
  }

  RgMessageState Scan(const std::string &bytes, gsize len = G_MAXSIZE) {
    return rg_message_scan(&message_, reinterpret_cast<const guint8 *>(bytes.data()), MIN(len, bytes.size()), kLimit);
  }

  RgMessage message_ = {};
};

INSTANTIATE_TEST_SUITE_P(, Wire, testing::Bool(), [](auto form) { return form.param ? "compact" : "binary"; });

// It has bools, maps, lists, nested structs, long steps between field ids, and the extreme numbers.
Hb2TScan *NewScan() {
  auto *scan = static_cast<Hb2TScan *>(g_object_new(HB2_TYPE_T_SCAN, "reversed", TRUE, "cacheBlocks", FALSE, "limit",
                                                    G_MININT32, "caching", G_MAXINT32, nullptr));
  scan->timeRange->minStamp = G_MININT64;
  scan->timeRange->maxStamp = G_MAXINT64;
  scan->filterBytes = Binary(std::string(300, '\xff'));
  for (int i = 0; i < 20; i++) {
    auto *column = static_cast<Hb2TColumn *>(g_object_new(HB2_TYPE_T_COLUMN, "timestamp", gint64{-i}, nullptr));
    column->family = Binary(std::string(i, '\0'));
    g_ptr_array_add(scan->columns, column);
  }
  g_hash_table_insert(scan->attributes, Binary("k"), Binary(""));
  scan->__isset_timeRange = scan->__isset_filterBytes = scan->__isset_columns = TRUE;
  scan->__isset_attributes = scan->__isset_colFamTimeRangeMap = TRUE;
  return scan;
}

TEST_P(Wire, WritesTheBytesThatCGlibWrites) {
  RG_AUTO_OBJECT Hb2TScan *scan = NewScan();
  // Kept for good, as c_glib's memory buffer leaks when it is freed.
  static gpointer buffer = g_object_new(THRIFT_TYPE_MEMORY_BUFFER, "buf_size", 1 << 16, nullptr);
  g_byte_array_set_size(THRIFT_MEMORY_BUFFER(buffer)->buf, 0);
  RG_AUTO_OBJECT gpointer protocol = g_object_new(
      GetParam() ? THRIFT_TYPE_COMPACT_PROTOCOL : THRIFT_TYPE_BINARY_PROTOCOL, "transport", buffer, nullptr);
  ASSERT_GT(thrift_struct_write(THRIFT_STRUCT(scan), THRIFT_PROTOCOL(protocol), nullptr), 0);
  ASSERT_GT(thrift_protocol_write_double(THRIFT_PROTOCOL(protocol), -0.1, nullptr), 0);
  EXPECT_EQ(Encode(scan) + Write([](RgWireWriter *out) { rg_wire_write_double(out, -0.1); }),
            Text(rg_slice_of_array(THRIFT_MEMORY_BUFFER(buffer)->buf)));
}

TEST_P(Wire, ReadsBackWhatItWroteAndTranslatesIt) {
  RG_AUTO_OBJECT Hb2TScan *scan = NewScan();
  std::string bytes = Encode(scan);
  RgWireReader in = Reader(bytes), again = in;
  RG_AUTO_OBJECT gpointer copy = rg_generated_read(&in, HB2_TYPE_T_SCAN, nullptr);
  ASSERT_NE(copy, nullptr);
  EXPECT_EQ(in.at, in.end);
  EXPECT_EQ(Encode(copy), bytes);

  std::string translated = Write([&](RgWireWriter *out) { rg_wire_copy(&again, out, T_STRUCT); }, !GetParam());
  in = rg_wire_reader(translated.data(), translated.size(), !GetParam());
  RG_AUTO_OBJECT gpointer translation = rg_generated_read(&in, HB2_TYPE_T_SCAN, nullptr);
  ASSERT_NE(translation, nullptr);
  EXPECT_EQ(Encode(translation), bytes);
}

TEST_P(Wire, EveryTruncationIsAFault) {
  RG_AUTO_OBJECT Hb2TScan *scan = NewScan();
  std::string bytes = Encode(scan);
  for (size_t len = 0; len < bytes.size(); len++)
    ASSERT_EQ(ReadError(bytes.substr(0, len), HB2_TYPE_T_SCAN), "The message ends too soon") << len;
}

TEST_P(Wire, AListClosedLaterEqualsOneCountedFirst) {
  for (guint count : {0, 1, 14, 15, 127, 128, 20000}) {
    auto elements = [&](RgWireWriter *out) {
      for (guint i = 0; i < count; i++)
        rg_wire_write_i32(out, static_cast<gint32>(i));
    };
    std::string closed = Write([&](RgWireWriter *out) {
      gsize place = rg_wire_open_list(out, T_I32);
      elements(out);
      rg_wire_close_list(out, place, T_I32, count);
    });
    EXPECT_EQ(closed, Write([&](RgWireWriter *out) {
                rg_wire_write_list(out, T_I32, count);
                elements(out);
              }));
  }
}

TEST_P(Wire, AMessageIsFoundHoweverItArrives) {
  RG_AUTO_OBJECT Hb2TScan *scan = NewScan();
  std::string call = Call([&](RgWireWriter *out) {
    rg_wire_write_field(out, 2, T_STRUCT);
    rg_generated_write(out, scan);
    rg_wire_write_bytes_field(out, 1, rg_slice("table", 5));
    rg_wire_write_bool_field(out, 7, TRUE);
    rg_wire_write_i64_field(out, 300, 1);
  });
  for (size_t step : {size_t{1}, size_t{7}, call.size()}) {
    rg_message_reset(&message_);
    for (size_t len = 0; len < call.size(); len += step)
      ASSERT_EQ(Scan(call, len), RG_MESSAGE_PARTIAL) << len;
    ASSERT_EQ(Scan(call + call), RG_MESSAGE_COMPLETE);
    EXPECT_EQ(message_.len, call.size());
    EXPECT_EQ(message_.n_elements, 22U);
    EXPECT_FALSE(message_.repeats_field);
    EXPECT_EQ(message_.fields[2].type, T_STRUCT);
    EXPECT_EQ(message_.fields[3].type, T_STOP);
    EXPECT_TRUE(message_.fields[7].flag);
    std::string from_table = call.substr(message_.fields[1].offset);
    RgWireReader in = Reader(from_table);
    EXPECT_EQ(Text(rg_wire_read_bytes(&in)), "table");
  }
}

TEST_P(Wire, SizesAreJudgedBeforeTheirBytesArrive) {
  for (ThriftType type : {T_STRING, T_LIST, T_MAP}) {
    auto claim = [&](guint size) {
      std::string start = Call([&](RgWireWriter *out) {
        rg_wire_write_field(out, 1, type);
        guint8 *at = rg_wire_writer_reserve(out, 16);
        rg_wire_writer_commit(out, type == T_STRING ? rg_wire_put_size(at, out->compact, size)
                                   : type == T_LIST ? rg_wire_put_list(at, out->compact, T_BYTE, size)
                                                    : rg_wire_put_map(at, out->compact, T_BYTE, T_BYTE, size));
      });
      rg_message_reset(&message_);
      return Scan(start);
    };
    EXPECT_EQ(claim(kLimit / 4), RG_MESSAGE_PARTIAL);
    EXPECT_EQ(claim(kLimit), RG_MESSAGE_TOO_LARGE);
    EXPECT_EQ(claim(G_MAXINT32), RG_MESSAGE_TOO_LARGE);
    EXPECT_EQ(claim(G_MAXUINT32), RG_MESSAGE_MALFORMED);
    EXPECT_STREQ(message_.fault, "has a negative length or count");
  }
}

TEST_P(Wire, NestingIsLimited) {
  auto nested = [](int depth) {
    return [depth](RgWireWriter *out) {
      rg_wire_write_field(out, 99, T_LIST);
      for (int i = 1; i < depth; i++)
        rg_wire_write_list(out, T_LIST, 1);
      rg_wire_write_list(out, T_LIST, 0);
    };
  };
  EXPECT_EQ(Scan(Call(nested(RG_WIRE_MAX_DEPTH - 1))), RG_MESSAGE_COMPLETE);
  rg_message_reset(&message_);
  EXPECT_EQ(Scan(Call(nested(RG_WIRE_MAX_DEPTH))), RG_MESSAGE_MALFORMED);
  EXPECT_EQ(ReadError(Struct(nested(100000)), HB2_TYPE_T_SCAN), "The message " RG_WIRE_TOO_DEEP);
}

TEST_P(Wire, ARepeatedFieldIsNotedAndHarmless) {
  auto twice = [](RgWireWriter *out) {
    rg_wire_write_bytes_field(out, 2, rg_slice("a", 1));
    rg_wire_write_bytes_field(out, 2, rg_slice("b", 1));
  };
  EXPECT_EQ(Scan(Call(twice)), RG_MESSAGE_COMPLETE);
  EXPECT_TRUE(message_.repeats_field);
  EXPECT_EQ(ReadError(Struct(twice), HB2_TYPE_T_TABLE_NAME), "");
}

TEST_P(Wire, GeneratedReadersNameWhatIsWrong) {
  EXPECT_EQ(ReadError(Struct([](RgWireWriter *) {}), HB2_TYPE_T_TABLE_NAME),
            "Required field 'qualifier' was not present!");
  std::string numbers_for_columns = Struct([](RgWireWriter *out) {
    rg_wire_write_field(out, 3, T_LIST);
    rg_wire_write_list(out, T_I32, 1);
    rg_wire_write_i32(out, 0);
  });
  EXPECT_EQ(ReadError(numbers_for_columns, HB2_TYPE_T_SCAN), "The message has elements of the wrong type");
  std::string cut_name = Struct([](RgWireWriter *out) { rg_wire_write_bytes_field(out, 1, rg_slice("a\0b", 3)); });
  EXPECT_EQ(ReadError(cut_name, HB2_TYPE_T_NAMESPACE_DESCRIPTOR), "The message has a zero byte in a string");
}

TEST_P(Wire, AMapKeepsAThousandBinaryKeysInOrder) {
  auto key = [](int i) { return std::string{'\0', static_cast<char>(i / 256), static_cast<char>(i)}; };
  auto with_keys = [&](int stride) {
    return Struct([&](RgWireWriter *out) {
      rg_wire_write_field(out, 9, T_MAP);
      rg_wire_write_map(out, T_STRING, T_STRING, 1000);
      for (int i = 0; i < 2000; i++)
        rg_wire_write_bytes(out, rg_slice(key(i / 2 * stride % 1000).data(), 3));
    });
  };
  std::string shuffled = with_keys(377);
  RgWireReader in = Reader(shuffled);
  RG_AUTO_OBJECT auto *scan = static_cast<Hb2TScan *>(rg_generated_read(&in, HB2_TYPE_T_SCAN, nullptr));
  ASSERT_NE(scan, nullptr);
  scan->__isset_maxVersions = FALSE;
  EXPECT_EQ(Encode(scan), with_keys(1));
}

TEST(Header, TheUnversionedFormIsReadAndPlainTextIsNot) {
  std::string old = "\0\0\0\3get\1\0\0\0\x2a"s;
  RgWireReader in = rg_wire_reader(old.data(), old.size(), TRUE);
  RgWireHeader header = rg_wire_read_header(&in);
  EXPECT_EQ(in.fault, nullptr);
  EXPECT_FALSE(in.compact);
  EXPECT_EQ(Text(header.method), "get");
  EXPECT_EQ(header.sequence, 42);

  in = rg_wire_reader("hello", 5, FALSE);
  rg_wire_read_header(&in);
  EXPECT_STREQ(in.fault, "does not start as a Thrift message does");
}

TEST(Generated, EnumFieldsHaveTheirDefaults) {
  RG_AUTO_OBJECT auto *deletion = static_cast<Hb2TDelete *>(g_object_new(HB2_TYPE_T_DELETE, nullptr));
  EXPECT_EQ(deletion->deleteType, HB2_T_DELETE_TYPE_DELETE_COLUMNS);
}

// Makes the first use of several types on two threads at the same moment.
bool ThreadsAgreeOnTypes() {
  std::atomic<int> arrivals = 0;
  auto meet_types = [&](std::vector<GType> *types) {
    for (auto get_type : {hb1_column_descriptor_get_type, hb1_t_region_info_get_type, hb2_t_table_name_get_type,
                          hb2_t_table_descriptor_get_type, hb2_t_namespace_descriptor_get_type}) {
      int both_here = (arrivals++ / 2 + 1) * 2;
      while (arrivals < both_here) {
      }
      types->push_back(get_type());
    }
  };
  std::vector<GType> ours, theirs;
  std::thread other(meet_types, &theirs);
  meet_types(&ours);
  other.join();
  return ours == theirs;
}

// In a process of its own, where no type is registered yet.
TEST(GeneratedDeathTest, ConcurrentFirstUsesRegisterATypeOnce) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(_exit(ThreadsAgreeOnTypes() ? 0 : 1), testing::ExitedWithCode(0), "^$");
}

TEST(Descriptor, TypedFieldsOverrideAttributesAndAreFilledFromThem) {
  RG_AUTO_OBJECT auto *family = static_cast<Hb2TColumnFamilyDescriptor *>(
      g_object_new(HB2_TYPE_T_COLUMN_FAMILY_DESCRIPTOR, "maxVersions", 7, nullptr));
  g_hash_table_insert(family->attributes, Binary("VERSIONS"), Binary("2"));
  g_hash_table_insert(family->attributes, Binary("DATA_BLOCK_ENCODING"), Binary("ROW_INDEX_V1"));
  g_hash_table_insert(family->attributes, Binary("COMPRESSION"), Binary("LZMA"));
  rg_family_descriptor_to_attributes(family);
  family->maxVersions = 0;
  rg_family_descriptor_from_attributes(family);
  EXPECT_EQ(g_hash_table_size(family->attributes), 3U);
  EXPECT_EQ(family->maxVersions, 7);
  EXPECT_EQ(family->dataBlockEncoding, HB2_T_DATA_BLOCK_ENCODING_ROW_INDEX_V1);
  EXPECT_FALSE(family->__isset_compressionType);
  EXPECT_TRUE(family->compressTags);
}

}  // namespace
