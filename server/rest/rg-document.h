/* rg-document.h: request and reply bodies. JSON, XML and protobuf are all represented as a document: a tree of JSON
 * values.
 *
 * An XML element is an object: its attributes are fields, its children are arrays under their names, and its text is
 * the field "$". A protobuf message is an object with the field names that JSON has. Byte strings are base64, except
 * in protobuf. Errors are recorded in the exchange.
 * Threads: only the thread that handles the exchange. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "server/rest/rg-exchange.h"

typedef struct {
  const char *xml_root;
  const ProtobufCMessageDescriptor *message;
} RgDocumentType;

/* ---- Reading ---- */

/* A tree takes many times the memory of its text. So the parser can pass each item of the root's list @field to
 * @take, and free it at once. Items that it could not pass this way remain in the tree, and the caller must read
 * those too. Make this the first member of your own struct. */
typedef struct RgItemSink RgItemSink;
struct RgItemSink {
  const char *field;
  void (*take)(RgItemSink *self, json_t *item);
};

/* @items may be NULL. Returns: (transfer full): the body as an object, which is empty if the body is; or NULL. */
json_t *rg_document_read(RgExchange *exchange, const RgDocumentType *type, RgItemSink *items);

/* Returns: (transfer full): an object, or NULL. */
json_t *rg_document_from_json(RgExchange *exchange, RgSlice text, const char *what, RgItemSink *items);
json_t *rg_document_from_xml(RgExchange *exchange, RgSlice text, const char *root, RgItemSink *items);
json_t *rg_document_from_protobuf(RgExchange *exchange, RgSlice bytes, const ProtobufCMessageDescriptor *type,
                                  RgItemSink *items);

/* A parser calls this as its tree grows to @n_values values, with @other_bytes besides them. It charges the memory
 * budget, and fails with 413 if the values alone would exceed it. */
gboolean rg_document_charge(RgExchange *exchange, gsize n_values, gsize other_bytes);

/* A list may be an array, one bare item, null or absent. */
gsize rg_document_count(const json_t *list);
json_t *rg_document_item(json_t *list, gsize index);

/* Fails unless @value is an object. In JSON it may have only the fields in @known, which ends in NULL. */
gboolean rg_document_check_object(RgExchange *exchange, json_t *value, const char *what, const char *const *known);

/* A string, number or boolean as text, or the text of an element. Unset for null or NULL. */
RgSlice rg_document_text(RgExchange *exchange, json_t *value, const char *what);

/* The same for a byte string, decoded from base64 or a JSON array of bytes. The result lives as long as the exchange.
 */
RgSlice rg_document_bytes(RgExchange *exchange, json_t *value, const char *what);

/* These read a field of @object. As in HBase, a JSON number loses its fraction, and a flag may be 0 or 1. */
RgSlice rg_document_text_at(RgExchange *exchange, json_t *object, const char *field);
RgSlice rg_document_bytes_at(RgExchange *exchange, json_t *object, const char *field);
gint64 rg_document_number_at(RgExchange *exchange, json_t *object, const char *field, gint64 min, gint64 max,
                             gint64 fallback);
gboolean rg_document_flag_at(RgExchange *exchange, json_t *object, const char *field, gboolean fallback);

/* Fails if @n_settings is over the limit. */
gboolean rg_document_check_settings(RgExchange *exchange, gsize n_settings);

/* Makes each field of @object a setting, except those in @skipped, which is NULL or ends in NULL. */
void rg_document_read_settings(RgExchange *exchange, json_t *object, const char *const *skipped, RgSettings *settings);

/* ---- Writing, in the reply's format, which is not RG_TEXT or RG_RAW ---- */

/* Returns: (transfer full): a string. Outside protobuf, text that is not clean UTF-8 is escaped as \xNN. */
json_t *rg_document_new_text(const RgExchange *exchange, RgSlice text);
json_t *rg_document_new_bytes(const RgExchange *exchange, RgSlice bytes);

/* Makes each setting a field of @object, unless it has one of that name. */
void rg_document_add_settings(const RgExchange *exchange, json_t *object, const RgSettings *settings);

/* For plain text: appends `, KEY => 'value'` for each field of @object that is a string. */
void rg_document_describe_fields(json_t *object, GString *text);

/* Encodes @document as the reply, and takes ownership of it. */
void rg_document_send(RgExchange *exchange, const RgDocumentType *type, json_t *document);

/* These borrow @document. */
void rg_document_send_xml(RgExchange *exchange, json_t *document, const char *root);
void rg_document_send_protobuf(RgExchange *exchange, json_t *document, const ProtobufCMessageDescriptor *type);

static inline RgSlice rg_slice_of_json(const json_t *string) {
  return rg_slice(json_string_value(string), json_string_length(string));
}

static inline json_t *rg_slice_to_json(RgSlice self) {
  return json_stringn_nocheck(self.len > 0 ? (const char *)self.data : "", self.len);
}
