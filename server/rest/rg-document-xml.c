/* Converts between documents and XML. A DOCTYPE is rejected, so no entity is ever expanded or fetched. */
#include <libxml/parser.h>
#include <libxml/tree.h>

#include "server/rest/rg-document.h"

enum { MAX_DEPTH = 16, MAX_ATTRIBUTES = 1000, MAX_SUSPECTED_ATTRIBUTES = 20000 };

typedef struct {
  RgExchange *exchange;
  xmlParserCtxt *parser;
  const char *root_name;
  RgItemSink *items; /* nullable */
  json_t *root;
  json_t *open[MAX_DEPTH];
  guint depth;
  gsize n_values;
  gsize n_values_before_item;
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
  xmlStopParser(self->parser);
}

/* With entity substitution off, libxml2 reports each & in an attribute as &#38;. This undoes that. */
static json_t *attribute_value(RgSlice text) {
  g_autoptr(GString) value = g_string_sized_new(text.len);
  while (rg_slice_is_set(text)) {
    rg_string_append(value, rg_slice_cut(&text, '&'));
    if (rg_slice_is_set(text)) {
      g_string_append_c(value, '&');
      rg_slice_cut(&text, ';');
    }
  }
  return rg_slice_to_json(rg_slice_of_string(value));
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
  if (self->depth == 1)
    self->n_values_before_item = self->n_values;
  self->n_values += 2 + n_attributes + n_namespaces;
  if (!rg_document_check_size(self->exchange, self->n_values) || self->depth == MAX_DEPTH ||
      n_attributes > MAX_ATTRIBUTES || n_namespaces > MAX_DEPTH) {
    stop(self, "passes a limit: 16 levels, or 1000 attributes or 16 namespaces on an element");
    return;
  }
  json_t *element = json_object();
  /* Each attribute is five pointers: name, prefix, namespace, and the start and end of the value. */
  for (int i = 0; i < n_attributes; i++, attributes += 5) {
    json_t *value = attribute_value(rg_slice(attributes[3], (gsize)(attributes[4] - attributes[3])));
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

/* libxml2 takes time quadratic in the number of attributes of a tag before it calls us, so estimate that number
 * first. */
static gboolean may_have_huge_tag(RgSlice text) {
  guint n_suspected = 0;
  guint8 last_mark = 0;
  for (gsize i = 0; i < text.len && n_suspected <= MAX_SUSPECTED_ATTRIBUTES; i++) {
    guint8 byte = text.data[i];
    n_suspected = byte == '<' ? 0 : n_suspected + (last_mark == '=' && (byte == '"' || byte == '\''));
    last_mark = byte > ' ' ? byte : last_mark;
  }
  return n_suspected > MAX_SUSPECTED_ATTRIBUTES;
}

json_t *rg_document_from_xml(RgExchange *exchange, RgSlice text, const char *root, RgItemSink *items) {
  if (may_have_huge_tag(text)) {
    rg_exchange_fail(exchange, 400, "An XML element has more than the limit of %d attributes", MAX_ATTRIBUTES);
    return NULL;
  }
  g_autoptr(GString) element_text = g_string_new(NULL);
  Reader self = {
      .exchange = exchange, .parser = xmlNewParserCtxt(), .root_name = root, .items = items, .text = element_text};
  *self.parser->sax = (xmlSAXHandler){
      .initialized = XML_SAX2_MAGIC,
      .internalSubset = on_doctype,
      .startElementNs = on_start,
      .endElementNs = on_end,
      .characters = on_text,
      .serror = (xmlStructuredErrorFunc)on_error,
  };
  self.parser->userData = &self;
  /* XML_PARSE_HUGE is needed for the base64 text of a 10 MiB value. */
  xmlCtxtReadMemory(self.parser, (const char *)text.data, (int)text.len, NULL, "UTF-8",
                    XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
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
