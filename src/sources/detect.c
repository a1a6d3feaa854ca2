/* Tells a file's format from its first bytes, and says what to do about those that we do not read. */
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/size.h"
#include "sources/csv/text.h"
#include "sources/formats.h"
#include "sources/gzip.h"
#include "sources/many/empty.h"

enum { HEAD_BYTES = 4096 };

typedef struct {
    uint8_t bytes[HEAD_BYTES + 1]; /* zeros after the length */
    size_t length;
    int64_t file_size;
    const qdp_source_options *opt;
} file_head;

static uint64_t little_endian(const uint8_t *bytes, int count) {
    uint64_t value = 0;
    while (count-- > 0) value = value << 8 | bytes[count];
    return value;
}

static bool contains(const file_head *head, const char *word) {
    return memmem(head->bytes, head->length, word, strlen(word)) != NULL;
}

/* One that no text is made of. Those that lay text out or drive a terminal are left out. */
static bool is_control(unsigned code) { return code < '\a' || (code > '\r' && code < 0x1A); }

static bool is_binary(const file_head *head) {
    qdp_csv_encoding encoding = qdp_csv_find_encoding(head->bytes, head->length);
    bool has_mark = encoding != QDP_CSV_BYTES && head->bytes[0] >= 0xFE;
    if (has_mark || encoding == QDP_CSV_UTF32) return false;
    size_t unit = encoding == QDP_CSV_BYTES ? 1 : 2, controls = 0;
    const char *delimiter = head->opt->delimiter;
    for (size_t i = 0; i + unit <= head->length; i += unit) {
        unsigned code = (unsigned)little_endian(head->bytes + i, (int)unit);
        if (encoding == QDP_CSV_UTF16_BIG) code = __builtin_bswap16((uint16_t)code);
        controls += is_control(code) && !(delimiter && code == (unsigned)*delimiter);
    }
    return controls > 2 + head->length / unit / 32;
}

/* For a signature of plain letters, which could also begin the header of a CSV file. */
static bool is_not_a_word(const file_head *head) {
    for (size_t i = 0; i < head->length && i < 64; i++)
        if (is_control(head->bytes[i])) return true;
    return head->length <= 8;
}

/* Before Arrow 0.15, a stream began with the bare length of its schema and that flatbuffer's root offset. */
static bool is_old_arrow_stream(const file_head *head) {
    uint64_t length = little_endian(head->bytes, 4), root = little_endian(head->bytes + 4, 4);
    return length % 8 == 4 && length < (uint64_t)head->file_size && root % 4 == 0 && root >= 8 && root <= 32;
}

static bool is_spreadsheet(const file_head *head) {
    return contains(head, "[Content_Types].xml") || contains(head, "docProps/") ||
           contains(head, "xl/work") || contains(head, "opendocument.spreadsheet");
}

static bool is_npz(const file_head *head) { return contains(head, ".npy"); }
static bool is_torch(const file_head *head) { return contains(head, "/data.pkl"); }
static bool is_pickle(const file_head *head) { return head->bytes[1] >= 2 && head->bytes[1] <= 5; }

static bool is_safetensors(const file_head *head) {
    return little_endian(head->bytes, 8) <= (uint64_t)QDP_GIB && head->bytes[8] == '{';
}

static bool is_idx(const file_head *head) { return qdp_idx_is_magic(head->bytes); }

/* Field 1, the element type, and then field 2, the shape. */
static bool is_tensor_proto(const file_head *head) { return head->bytes[1] < 0x80 && head->bytes[2] == 0x12; }

static const char *skip_blanks(const char *text) { return text + strspn(text, " \t\r\n"); }

/* Lines that are to be skipped say nothing of the file. */
static const char *first_word(const file_head *head) {
    const char *text = (const char *)head->bytes;
    if (head->opt->has_skip && head->opt->skip > 0) return "";
    return skip_blanks(strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text);
}

static bool is_blank(const file_head *head) {
    const char *text = (const char *)head->bytes;
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    return skip_blanks(text) - (const char *)head->bytes == head->file_size;
}

static bool is_markup(const file_head *head) {
    static const char *const tags[] = {"<!doctype", "<html", "<head>", "<body", "<?xml", "<error>", "<!--"};
    for (size_t i = 0; i < QDP_COUNTOF(tags); i++)
        if (strncasecmp(first_word(head), tags[i], strlen(tags[i])) == 0) return true;
    return false;
}

static bool is_circuit(const file_head *head) {
    const char *text = first_word(head);
    return (strncmp(text, "OPENQASM 2", 10) == 0 || strncmp(text, "OPENQASM 3", 10) == 0) &&
           text[10 + strspn(text + 10, ".0123456789")] == ';';
}

static bool is_json(const file_head *head) {
    const char *text = first_word(head);
    if (*text != '{' && *text != '[') return false;
    char next = *skip_blanks(text + 1);
    return *text == '{' ? next == '"' : next == '{' || next == '[';
}

static bool is_json_object(const file_head *head) { return is_json(head) && *first_word(head) == '{'; }

typedef struct {
    const char *signature; /* what the file starts with */
    size_t signature_bytes;
    bool (*test)(const file_head *head); /* a further condition, or NULL */
    qdp_format_open_fn *open;            /* or NULL, and then: */
    qdp_status status;
    const char *message;
} file_kind;

#define STARTS(text) text, sizeof(text) - 1
#define READ(open) open, QDP_OK, NULL
#define REFUSE(message) NULL, QDP_ERR_DATA, message
#define COMPRESSED(name, command)                                                                            \
    REFUSE("this file is compressed with " name "; unpack it first, with " command)
#define CONVERT(what, how) REFUSE("this is " what ", which qdp does not read; " how)
#define NEEDS_PYTHON(what) QDP_NEEDS_PYTHON(what) ", with key=\"name\" if it holds several arrays"
#define IN_PYTHON(what) NULL, QDP_ERR_UNSUPPORTED, NEEDS_PYTHON(what)
#define ONE_IN_PYTHON(what) NULL, QDP_ERR_UNSUPPORTED, QDP_NEEDS_PYTHON(what)
#define GZIP_SIGNATURE "\x1F\x8B"
#define HDF5_SIGNATURE "\x89HDF\r\n\x1A\n"

/* The first row that fits decides. A file that fits none is text. */
static const file_kind kinds[] = {
    {STARTS("\x93NUMPY"), NULL, READ(qdp_npy_open)},
    {STARTS("PAR1"), is_not_a_word, READ(qdp_parquet_open)},
    {STARTS("ARROW1"), is_not_a_word, READ(qdp_ipc_open)},
    {STARTS("\xFF\xFF\xFF\xFF"), NULL, READ(qdp_ipc_open)},
    {STARTS("PARE"), is_not_a_word, CONVERT("an encrypted Parquet file", "save a decrypted copy")},

    {STARTS("PK\3\4"), is_torch, IN_PYTHON("a PyTorch file")},
    {STARTS("PK\3\4"), is_npz, IN_PYTHON("a NumPy .npz archive")},
    {STARTS("PK\3\4"), is_spreadsheet, CONVERT("an Excel or OpenDocument workbook", "save the sheet as CSV")},
    {STARTS("PK\3\4"), NULL, NULL, QDP_ERR_UNSUPPORTED,
     "this is a zip archive; unpack it first, or if it is a .npz or PyTorch file, use the Python package: "
     "qdp.encode(path)"},
    {STARTS("PK\5\6"), NULL, REFUSE("this is an empty zip archive")},
    {STARTS("\x80\x02\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19"), NULL, IN_PYTHON("a PyTorch file")},
    {STARTS(""), is_safetensors, IN_PYTHON("a safetensors file")},
    {STARTS("\0\0"), is_idx, READ(qdp_idx_open)},
    {STARTS("\x08"), is_tensor_proto, IN_PYTHON("a TensorFlow TensorProto")},

    {STARTS(GZIP_SIGNATURE), NULL, COMPRESSED("gzip twice", "gunzip")},
    {STARTS("\x28\xB5\x2F\xFD"), NULL, COMPRESSED("zstd", "unzstd")},
    {STARTS("BZh"), is_not_a_word, COMPRESSED("bzip2", "bunzip2")},
    {STARTS("\xFD\x37zXZ"), NULL, COMPRESSED("xz", "unxz")},
    {STARTS("\x04\x22\x4D\x18"), NULL, COMPRESSED("LZ4", "unlz4")},
    {STARTS("7z\xBC\xAF"), NULL, COMPRESSED("7-Zip", "7z x")},

    {STARTS("FEA1"), is_not_a_word,
     CONVERT("a Feather version 1 file", "write it again with pyarrow.feather, whose default is version 2")},
    {STARTS("\xD0\xCF\x11\xE0"), NULL, CONVERT("an Excel 97-2003 workbook", "save the sheet as CSV")},
    {STARTS("ORC"), is_not_a_word,
     CONVERT("an ORC file", "pass pyarrow.orc.read_table(path), or save it as Parquet")},
    {STARTS("Obj\1"), NULL, CONVERT("an Avro file", "pass polars.read_avro(path), or save it as Parquet")},
    {STARTS("SQLite format 3"), is_not_a_word,
     CONVERT("an SQLite database", "export a table as CSV or Parquet")},
    {STARTS("MATLAB 5.0 MAT-file"), NULL, IN_PYTHON("a MATLAB file")},
    {STARTS("\x89PNG"), NULL, ONE_IN_PYTHON("a PNG image")},
    {STARTS("\xFF\xD8\xFF"), NULL, ONE_IN_PYTHON("a JPEG image")},
    {STARTS("%PDF-"), NULL, CONVERT("a PDF document", "save its table as CSV")},
    {STARTS("\x80"), is_pickle,
     REFUSE(
         "this is a Python pickle, which is never loaded because it can run code; save the data as .npy or "
         "Parquet")},
    {STARTS(""), is_old_arrow_stream, READ(qdp_ipc_open)},

    {STARTS(""), is_blank, READ(qdp_open_blank_part)},
    {STARTS("version https://git-lfs"), NULL,
     REFUSE("this is a Git LFS pointer, not the data; fetch the real file with `git lfs pull`")},
    {STARTS(""), is_circuit,
     REFUSE("this is an OpenQASM circuit, not data; read it with qdp.Circuit.from_qasm (--circuit)")},
    {STARTS(""), is_markup,
     REFUSE("this is an HTML or XML page, not data; a download probably saved an error or a login page, so "
            "fetch "
            "the raw file again")},
    {STARTS(""), is_json_object, ONE_IN_PYTHON("JSON Lines, or other JSON")},
    {STARTS(""), is_json, CONVERT("JSON", "pass pandas.read_json(path), or save it as Parquet or CSV")},
    {STARTS(""), is_binary,
     REFUSE(
         "this is a binary file of no known format, or its start is damaged; qdp reads Parquet, Arrow IPC, "
         ".npy, idx and CSV")},
};

static bool fits(const file_kind *kind, const file_head *head) {
    return head->length >= kind->signature_bytes &&
           memcmp(head->bytes, kind->signature, kind->signature_bytes) == 0 &&
           (!kind->test || kind->test(head));
}

/* The signature may follow a user block of 512 bytes or any double of that, as in MATLAB's files. */
static qdp_status refuse_hdf5(qdp_file *file, qdp_error *err) {
    char signature[sizeof HDF5_SIGNATURE - 1];
    int64_t last = qdp_file_size(file) - (int64_t)sizeof signature;
    for (int64_t at = 0; at <= last && at < INT64_MAX / 2; at = at ? 2 * at : 512) {
        QDP_TRY(qdp_file_read(file, at, sizeof signature, signature, err));
        if (memcmp(signature, HDF5_SIGNATURE, sizeof signature) == 0)
            return qdp_fail(err, QDP_ERR_UNSUPPORTED, NEEDS_PYTHON("an HDF5 file"));
    }
    return QDP_OK;
}

/* A zip archive ends with a record of 22 bytes, and a comment of less than 64 KiB. */
static bool is_cut_off_zip(qdp_file *file, const file_head *head) {
    if (memcmp(head->bytes, "PK\3\4", 4) != 0) return false;
    enum { RECORD_BYTES = 22 };
    int64_t bytes = qdp_min(head->file_size, RECORD_BYTES + 64 * QDP_KIB);
    if (bytes < RECORD_BYTES) return true;
    char *tail = qdp_malloc((size_t)bytes);
    bool is_cut = tail && !qdp_file_read(file, head->file_size - bytes, (size_t)bytes, tail, NULL) &&
                  !memmem(tail, (size_t)bytes - RECORD_BYTES + 4, "PK\5\6", 4);
    free(tail);
    return is_cut;
}

static qdp_status read_head(qdp_file *file, const qdp_source_options *opt, file_head *head, qdp_error *err) {
    *head = (file_head){.file_size = qdp_file_size(file), .opt = opt};
    head->length = (size_t)qdp_min(head->file_size, HEAD_BYTES);
    return qdp_file_read(file, 0, head->length, head->bytes, err);
}

static qdp_status open_by_content(qdp_file *file, const file_head *head, qdp_source **out, qdp_error *err) {
    const qdp_source_options *opt = head->opt;
    const file_kind *kind = kinds, *end = kinds + QDP_COUNTOF(kinds);
    while (kind < end && !fits(kind, head)) kind++;
    if (kind < end && kind->open) return kind->open(file, opt, out, err);
    /* A user block may hold anything. Remote text is spared the requests, unless it cannot be read. */
    if (kind < end || !qdp_file_is_remote(file)) QDP_TRY(refuse_hdf5(file, err));
    if (kind == end) {
        qdp_status rc = qdp_csv_open(file, opt, out, err);
        if (rc == QDP_ERR_DATA && qdp_file_is_remote(file)) QDP_TRY(refuse_hdf5(file, err));
        return rc;
    }
    const char *cut =
        is_cut_off_zip(file, head) ? "the file is truncated, so copy or download it again: " : "";
    return qdp_fail(err, kind->status, "%s%s", cut, kind->message);
}

static qdp_status unpack_and_open(qdp_file *file, const qdp_source_options *opt, qdp_source **out,
                                  qdp_error *err) {
    file_head head;
    QDP_TRY(read_head(file, opt, &head, err));
    if (memcmp(head.bytes, GZIP_SIGNATURE, 2) != 0) return open_by_content(file, &head, out, err);
    QDP_TRY(qdp_gzip_unpack(file, err));
    QDP_TRY(read_head(file, opt, &head, err));
    qdp_error cause;
    qdp_status rc = open_by_content(file, &head, out, &cause);
    if (rc != QDP_ERR_UNSUPPORTED) return rc ? qdp_fail_with(err, &cause) : QDP_OK;
    /* The Python package would be given the packed file. */
    return qdp_fail(err, QDP_ERR_DATA, "unpack it first, with gunzip: %s", cause.message);
}

qdp_status qdp_open_file(qdp_file *file, const qdp_source_options *opt, qdp_source **out, qdp_error *err) {
    *out = NULL;
    return qdp_file_explain(qdp_file_name(file), unpack_and_open(file, opt, out, err), err);
}
