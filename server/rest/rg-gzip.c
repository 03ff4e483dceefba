/* Decompresses gzipped request bodies, and compresses replies, whole or streamed. */
#include "base/rg-convert.h"
#include "server/rest/rg-exchange.h"

enum { STEP_BYTES = 64 * 1024, MAX_IDLE_COMPRESSORS = 8 };

static void inflate_body(RgExchange *self, RgSlice body, GString *out) {
  g_autoptr(GConverter) decompressor = rg_gzip_decompressor_new();
  RgConvertResult result;
  do {
    result = rg_convert(decompressor, &body, G_CONVERTER_INPUT_AT_END, out,
                        MIN(out->len + STEP_BYTES, (gsize)RG_MAX_REQUEST_BYTES));
  } while (rg_exchange_charge(self) && result == RG_CONVERT_OVER_LIMIT && out->len <= RG_MAX_REQUEST_BYTES);
  if (result == RG_CONVERT_OVER_LIMIT)
    rg_exchange_fail(self, 413, "The body inflates to more than the limit of %d MiB", RG_MAX_REQUEST_BYTES >> 20);
  else if (result != RG_CONVERT_FINISHED || body.len > 0)
    rg_exchange_fail(self, 400, "The body is not valid gzip: it is %s",
                     result == RG_CONVERT_TRUNCATED ? "cut short" : "damaged, or in another format");
}

RgSlice rg_exchange_body(RgExchange *self) {
  RgSlice body = self->request->body.len > 0 ? self->request->body : rg_slice_of_text("");
  RgSlice coding = rg_http_request_header(self->request, "Content-Encoding");
  if (body.len == 0 || coding.len == 0 || rg_http_text_is(coding, "identity"))
    return body;
  if (!rg_http_text_is(coding, "gzip")) {
    rg_exchange_fail(self, 415, "Content-Encoding must be gzip, not '%s'", rg_exchange_show(self, coding));
    return body;
  }
  self->inflated = g_string_new(NULL);
  inflate_body(self, body, self->inflated);
  return rg_slice_of_string(self->inflated);
}

/* Replaces the bytes of @out from @start on with their compressed form. The output is collected step by step in an
 * RgBuffer, so that it counts against the memory budget. */
static void compress_tail(GConverter *compressor, RgBuffer *out, gsize start, gboolean is_last) {
  g_auto(RgBuffer) compressed = {.budget = out->budget};
  g_autoptr(GString) step = g_string_new(NULL);
  RgSlice tail = rg_slice(out->len > start ? out->data + start : NULL, out->len - start);
  RgConvertResult result;
  do {
    result = rg_convert(compressor, &tail, is_last ? G_CONVERTER_INPUT_AT_END : G_CONVERTER_FLUSH, step, STEP_BYTES);
    rg_buffer_append(&compressed, step->str, step->len);
    g_string_truncate(step, 0);
  } while (result == RG_CONVERT_OVER_LIMIT);
  out->len = start;
  rg_buffer_append(out, compressed.data, compressed.len);
}

typedef struct {
  RgHttpStream stream;
  RgHttpStream *source;
  GConverter *compressor;
} GzipStream;

static gboolean next_chunk(RgHttpStream *stream, RgCall *call, gboolean *finished, GError **error) {
  GzipStream *self = (GzipStream *)stream;
  gsize start = call->out->len;
  if (!self->source->next(self->source, call, finished, error))
    return FALSE;
  compress_tail(self->compressor, call->out, start, *finished);
  return TRUE;
}

static void free_stream(RgHttpStream *stream) {
  GzipStream *self = (GzipStream *)stream;
  self->source->free(self->source);
  g_object_unref(self->compressor);
  g_free(self);
}

/* A compressor takes 256 KiB, and setting one up costs more than compressing a small reply. So a few are kept for
 * reuse. They are shared, because one for each worker thread would hold too much memory in an idle server. */
static GConverter *acquire_compressor(RgRest *rest) {
  rg_lock(&rest->compressors_lock);
  GConverter *idle = g_queue_pop_head(&rest->idle_compressors);
  rg_unlock(&rest->compressors_lock);
  return idle ? idle : rg_gzip_compressor_new();
}

static void release_compressor(RgRest *rest, GConverter *compressor) {
  g_converter_reset(compressor);
  RG_HOLD(&rest->compressors_lock);
  if (rest->idle_compressors.length < MAX_IDLE_COMPRESSORS)
    g_queue_push_head(&rest->idle_compressors, compressor);
  else
    g_object_unref(compressor);
}

void rg_exchange_gzip_reply(RgExchange *self) {
  RgHttpReply *reply = self->reply;
  GConverter *compressor = acquire_compressor(self->rest);
  compress_tail(compressor, self->call->out, reply->body_start, reply->stream == NULL);
  rg_http_reply_add_header(reply, "Content-Encoding", "gzip");
  if (reply->stream == NULL) {
    release_compressor(self->rest, compressor);
    return;
  }
  GzipStream *gzip = g_new(GzipStream, 1);
  *gzip = (GzipStream){{next_chunk, free_stream}, reply->stream, compressor};
  reply->stream = &gzip->stream;
}
