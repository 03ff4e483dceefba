/* Converts between documents and XML. A DOCTYPE is rejected, so no entity is ever declared or fetched. */
#include <libxml/parser.h>
#include <libxml/tree.h>

#include "server/rest/rg-document.h"

enum { MAX_DEPTH = 16, MAX_ATTRIBUTES = 1000, MAX_NAMES = 10000, POINTERS_PER_ATTRIBUTE = 5 };

#define OVER_LIMIT "passes a limit: 16 levels, 10000 different names, or 1000 attributes or 16 namespaces on an element"

typedef struct {
  RgExchange *exchange;
  xmlParserCtxt *parser;
  RgSlice unread;
  const char *root_name;
  RgItemSink *items; /* nullable */
  json_t *root;
  json_t *open[MAX_DEPTH];
  guint depth;
  gsize n_values;
  gsize n_values_before_item;
  gsize text_bytes; /* read, less those of the items that have been emitted */
  gsize text_bytes_before_item;
  json_t *last_opened;
  GString *text; /* read since @last_opened began; kept only for an element without children */
} Reader;

static void stop(Reader *self, const char *problem) {
  rg_exchange_fail(self->exchange, 400, "The XML body %s", problem);
  xmlStopParser(self->parser);
}

static void on_doctype(void *data, const xmlChar *name G_GNUC_UNUSED, const xmlChar *public_id G_GNUC_UNUSED,
                       const xmlChar *system_id G_GNUC_UNUSED) {
  stop(data, "must not have a DOCTYPE");
}

static void on_error(void *data, xmlError *problem) {
  Reader *self = data;
  if (problem->level < XML_ERR_FATAL || !rg_exchange_ok(self->exchange))
    return;
  RgSlice message = rg_slice_of_text(problem->message);
  rg_exchange_fail(self->exchange, 400, "The body is not valid XML: %s (line %d)",
                   rg_exchange_show(self->exchange, rg_slice_cut(&message, '\n')), problem->line);
}

/* libxml2 takes time quadratic in the number of names in a body, and in that of attributes in a tag. It reads a whole
 * tag before it reports it, so the limits are checked whenever it asks for input, which it does every few KiB. */
static int read_input(void *data, char *buffer, int room) {
  Reader *self = data;
  /* The array of attributes doubles as it grows. */
  if (xmlDictSize(self->parser->dict) > MAX_NAMES ||
      self->parser->maxatts > 4 * MAX_ATTRIBUTES * POINTERS_PER_ATTRIBUTE)
    rg_exchange_fail(self->exchange, 400, "The XML body " OVER_LIMIT);
  gsize len = MIN((gsize)room, self->unread.len);
  self->text_bytes += len;
  /* A text is held twice: as it is collected, and in the tree. */
  if (len == 0 || !rg_document_charge(self->exchange, self->n_values, 2 * self->text_bytes))
    return 0;
  memcpy(buffer, self->unread.data, len);
  self->unread = rg_slice(self->unread.data + len, self->unread.len - len);
  return (int)len;
}

static void attach(Reader *self, const char *name, json_t *element) {
  if (self->depth == 0) {
    self->root = element;
    if (!g_str_equal(name, self->root_name))
      rg_exchange_refuse(self->exchange, "The root element", self->root_name, rg_slice_of_text(name));
    return;
  }
  json_t *parent = self->open[self->depth - 1];
  if (!json_is_array(json_object_get(parent, name)))
    json_object_set_new_nocheck(parent, name, json_array());
  json_array_append_new(json_object_get(parent, name), element);
}

static void on_start(void *data, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                     const xmlChar *uri G_GNUC_UNUSED, int n_namespaces, const xmlChar **namespaces G_GNUC_UNUSED,
                     int n_attributes, int n_defaulted G_GNUC_UNUSED, const xmlChar **attributes) {
  Reader *self = data;
  if (self->depth == 1) {
    self->n_values_before_item = self->n_values;
    self->text_bytes_before_item = self->text_bytes;
  }
  self->n_values += 2 + n_attributes + n_namespaces;
  if (self->depth == MAX_DEPTH || n_attributes > MAX_ATTRIBUTES || n_namespaces > MAX_DEPTH) {
    stop(self, OVER_LIMIT);
    return;
  }
  json_t *element = json_object();
  /* Each attribute is five pointers: name, prefix, namespace, and the start and end of the value. */
  for (int i = 0; i < n_attributes; i++, attributes += POINTERS_PER_ATTRIBUTE) {
    json_t *value = rg_slice_to_json(rg_slice(attributes[3], (gsize)(attributes[4] - attributes[3])));
    json_object_set_new_nocheck(element, (const char *)attributes[0], value);
  }
  attach(self, (const char *)name, element);
  self->open[self->depth++] = self->last_opened = element;
  g_string_truncate(self->text, 0);
}

static void on_text(void *data, const xmlChar *text, int len) {
  rg_string_append(((Reader *)data)->text, rg_slice(text, (gsize)len));
}

static void emit_item(Reader *self, json_t *item) {
  self->items->take(self->items, item);
  json_object_del(self->root, self->items->field);
  self->last_opened = NULL;
  self->n_values = self->n_values_before_item;
  self->text_bytes = self->text_bytes_before_item;
  if (!rg_exchange_ok(self->exchange))
    xmlStopParser(self->parser);
}

static void on_end(void *data, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                   const xmlChar *uri G_GNUC_UNUSED) {
  Reader *self = data;
  json_t *element = self->open[--self->depth];
  if (self->text->len > 0 && self->last_opened == element)
    json_object_set_new_nocheck(element, "$", rg_slice_to_json(rg_slice_of_string(self->text)));
  if (self->depth == 1 && self->items != NULL && g_str_equal((const char *)name, self->items->field))
    emit_item(self, element);
}

json_t *rg_document_from_xml(RgExchange *exchange, RgSlice text, const char *root, RgItemSink *items) {
  g_autoptr(GString) element_text = g_string_new(NULL);
  Reader self = {.exchange = exchange,
                 .parser = xmlNewParserCtxt(),
                 .unread = text,
                 .root_name = root,
                 .items = items,
                 .text = element_text};
  *self.parser->sax = (xmlSAXHandler){
      .initialized = XML_SAX2_MAGIC,
      .internalSubset = on_doctype,
      .startElementNs = on_start,
      .endElementNs = on_end,
      .characters = on_text,
      .serror = (xmlStructuredErrorFunc)on_error,
  };
  self.parser->userData = &self;
  /* Errors in the encoding go to this handler of the thread, not to the parser's. */
  xmlSetStructuredErrorFunc(&self, (xmlStructuredErrorFunc)on_error);
  /* XML_PARSE_HUGE is needed for the base64 text of a 10 MiB value, and XML_PARSE_NOENT for &amp; in an attribute. */
  xmlCtxtReadIO(self.parser, read_input, NULL, &self, NULL, NULL, XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_NOENT);
  xmlSetStructuredErrorFunc(NULL, NULL);
  if (self.root == NULL || !self.parser->wellFormed)
    rg_exchange_fail(exchange, 400, "The body is not valid XML");
  xmlFreeParserCtxt(self.parser);
  if (!rg_exchange_ok(exchange))
    g_clear_pointer(&self.root, json_decref);
  return self.root;
}

static void write_fields(xmlNode *element, json_t *object);

/* A list's strings, and all objects, become child elements. */
static void write_child(xmlNode *parent, const char *name, json_t *value) {
  xmlNode *child = xmlNewTextChild(parent, NULL, BAD_CAST name, BAD_CAST json_string_value(value));
  write_fields(child, value);
}

static void write_attribute(xmlNode *element, const char *name, const json_t *value) {
  char number[G_ASCII_DTOSTR_BUF_SIZE] = "";
  if (!json_is_string(value))
    json_dumpb(value, number, sizeof number - 1, JSON_ENCODE_ANY);
  xmlNewProp(element, BAD_CAST name, BAD_CAST(json_is_string(value) ? json_string_value(value) : number));
}

static void write_fields(xmlNode *element, json_t *object) {
  const char *name;
  json_t *value;
  json_object_foreach(object, name, value) {
    /* Skip a setting whose name is not a valid XML attribute name. */
    if (json_is_null(value) || xmlValidateNCName(BAD_CAST name, 0) != 0 || g_str_equal(name, "xmlns"))
      continue;
    if (!json_is_array(value) && !json_is_object(value)) {
      write_attribute(element, name, value);
      continue;
    }
    for (gsize i = 0; i < rg_document_count(value); i++)
      write_child(element, name, rg_document_item(value, i));
  }
}

void rg_document_send_xml(RgExchange *exchange, json_t *document, const char *root) {
  xmlDoc *xml = xmlNewDoc(BAD_CAST "1.0");
  xml->standalone = 1;
  xmlDocSetRootElement(xml, xmlNewNode(NULL, BAD_CAST root));
  write_fields(xmlDocGetRootElement(xml), document);
  xmlChar *text;
  int len;
  xmlDocDumpMemoryEnc(xml, &text, &len, "UTF-8");
  xmlFreeDoc(xml);
  rg_exchange_send(exchange, rg_slice(text, (gsize)len));
  xmlFree(text);
}
