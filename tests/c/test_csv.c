/* Small CSV files as people save them, and what each must give: its columns and values, or its error. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/formats.h"
#include "sources/reading.h"
#include "support.h"

typedef struct {
    const char *name, *text;
    const char *want;    /* "a,b: 1 2; 3 4", or "!" and words of the error */
    const char *note;    /* words of one of the notes */
    const char *warning; /* words of one of the warnings; NULL if there must be none */
    qdp_nulls nulls;
    qdp_header header;
    const char *delimiter;
    int has_skip;
    int64_t skip;
    const char *columns[4];
} csv_case;

#define AB "a,b: 1.5 2; 3 -4"
#define NUMBERED "0,1: 1.5 2; 3 -4"
#define CASE(name_, text_, ...)                                                                              \
    { .name = name_, .text = text_, .want = __VA_ARGS__ }

#define SKIP(lines) .has_skip = 1, .skip = lines
#define HEADER .header = QDP_HEADER_PRESENT
#define NO_HEADER .header = QDP_HEADER_ABSENT

static const csv_case dialects[] = {
    CASE("plain", "a,b\n1.5,2\n3,-4\n", AB),
    CASE("no header", "1.5,2\n3,-4", NUMBERED, .note = "no header"),
    CASE("one value", "7", "0: 7"),
    CASE("one row", "1,2,3\n", "0,1,2: 1 2 3"),
    CASE("one column", "x\n1\n2\n", "x: 1; 2", .note = "line 1 has a word above the only numeric column"),
    CASE("BOM and CRLF",
         "\xEF\xBB\xBF"
         "a,b\r\n1.5,2\r\n3,-4\r\n",
         AB),
    CASE("CR", "a,b\r1.5,2\r3,-4\r", AB),
    CASE("mixed and doubled line ends", "a,b\r\r\n1.5,2\n3,-4\r\r\n\x1A", AB),
    CASE("tabs", "a\tb\n1.5\t2\n3\t-4\n", AB),
    CASE("pipes", "a|b\n1.5|2\n3|-4\n", AB),
    CASE("aligned blanks", "  a   b\n1.5 \t2 \n  3  -4\n", AB),
    CASE("blanks around fields", "a , b \n 1.5 , 2\n3,\t-4 \n", AB),
    CASE("decimal commas", "a;b\n1,5;2\n3;-4,0\n", AB, .note = "decimal marks"),
    CASE("decimal commas, no header", "1,5;2,0\n3,0;-4,0\n", NUMBERED),
    CASE("decimal commas between tabs", "1,5\t2\n3\t-4\n", NUMBERED),
    CASE("decimal commas between spaces", "1,5 2,0\n3,0 -4,0\n", NUMBERED),
    CASE("decimal commas in quotes", "a,b\n\"1,5\",2\n3,-4\n", AB),
    CASE("three decimals between semicolons", "a;b\n1,234;2\n", "a,b: 1.234 2"),
    CASE("three decimals after a point", "a;b\n1.234;2\n", "a,b: 1.234 2", .note = "points are read"),
    CASE("semicolons and points", "a;b\n1.5;2\n3;-4\n", AB),
    CASE("declared delimiter", "sep=;\na;b\n1,5;2\n3;-4\n", AB),
    CASE("declared for one column", "sep=;\nx\n1,5\n2,25\n", "x: 1.5; 2.25"),
    CASE("all quoted", "\"a\",\"b\"\n\"1.5\",\"2\"\n\"3\", \"-4\"\n", AB),
    CASE("quoted text", "a,t,b\n1.5,\"x,\"\"y\"\"\n9,z,9\",2\n3,5\" disk,-4\n", AB),
    CASE("other delimiters in text", "a,t,b\n1.5,x;1;2 3 4 5 z,2\n3,y;3;4 6 7 8 z,-4\n", AB),
    CASE("quoted names", "\"x \"\"y\"\"\",\"b\nc\"\n1,2\n", "x \"y\",b\nc: 1 2"),
    CASE("Latin-1",
         "Gr\xF6\xDF"
         "e,\xB5m\n1,\xA0"
         "2\n",
         "Größe,µm: 1 2"),
    CASE("Windows-1252", "Preis \x80;\x84z\x93\n1,5;\2262\n", "Preis €,„z“: 1.5 -2"),
    CASE("typography", "a,b\n1.5\xC2\xA0,+2\n3,−4\n", AB),
    CASE("trailing delimiters", "a,b,\n1.5,2,\n3,-4,\n", AB),
    CASE("trailing delimiters in rows only", "a,b\n1.5,2,\n3,-4,,\n", AB),
    CASE("trailing delimiters, no header", "1.5\t2\t\n3\t-4\t\n", NUMBERED, .note = "end with a delimiter"),
    CASE("blank lines", "\na,b\n\n1.5,2\n  \n3,-4\n\n\n", AB),
    CASE("bare delimiters at the end", "a,b\n1.5,2\n3,-4\n,\n,\n", AB,
         .warning = "bare delimiters at the end are left out (2 in all)"),
    CASE("comments", "# made by \"me\na,b\n1.5,2\n# 9,9\n#it's \"odd\n3,-4\n# end\n", AB, .note = "comments"),
    CASE("text that starts with #", "t,a,b\n#f00,1.5,2\n# 7,3,-4\n", AB, .note = "line 2 starts with # but"),
    CASE("a last row that starts with #", "t,a,b\nx,1.5,2\n# y,3,-4\n", AB,
         .note = "line 3 starts with # but"),
    CASE("a comment beside text", "t,a,b\nx,1.5,2\n# see y, 7\ny,3,-4\n", AB, .note = "skipped as comments"),
    CASE("bools", "a,b\nTrue,false\nFALSE,true\n", "a,b: 1 0; 0 1"),
    CASE("non-finite", "nan,inf\n1,-Infinity\n", "0,1: nan inf; 1 -inf"),
    CASE("dates are text", "d,a,b\n2024-01-02 10:00,1.5,2\n2024-01-03 11:00,3,-4\n", AB),
};

static const csv_case headers[] = {
    CASE("titles", "Export\nRun 2, bench 4, left\n\na,b\n1.5,2\n3,-4\n", AB,
         .note = "line 2, a title: Run 2, bench"),
    CASE("title just above", "Export\na,b\n1.5,2\n3,-4\n", AB, .note = "line 1, a title: Export"),
    CASE("padded title", "Export,\n,\na,b\n1.5,2\n3,-4\n", AB),
    CASE("title, no header", "Export of 2024\n1.5,2\n3,-4\n", NUMBERED, .note = "Export of 2024"),
    CASE("title over spaces", "Bench 2 run\n1.5 2\n3 -4\n", NUMBERED),
    CASE("title over one column", "Bench 2 run\n\nx\n1.5\n", "x: 1.5"),
    CASE("settings", "Rate,1000\na,b,c,d\n1,2,3,5\n", "a,b,c,d: 1 2 3 5", .note = "Rate,1000"),
    CASE("group names", "Values,,\na,b,c\n1,2,3\n", "a,b,c: 1 2 3"),
    CASE("savetxt's header", "# made today by me\n# a b\n1.5 2\n3 -4\n", AB, .note = "a comment: # made"),
    CASE("commented header", "#a,b\n1.5,2\n3,-4\n", AB),
    CASE("commented years", "# land,2019,2020,\nx,1.5,2,\ny,3,-4,\n", "2019,2020: 1.5 2; 3 -4",
         .note = "line 1 is a comment with a field for each"),
    CASE("commented years below a padded title", "Report,,\n,,\n# t,2019,2020\nx,1.5,2\ny,3,-4\n",
         "2019,2020: 1.5 2; 3 -4", .note = "a title: Report"),
    CASE("commented years below groups", "Land,Values,\n# t,2019,2020\nx,1.5,2\n", "2019,2020: 1.5 2"),
    CASE("commented numbers over an index", "# ,400.5,401\n7,1.5,2\n", "400.5,401: 1.5 2"),
    CASE("commented numbers between spaces", "# 400 410\n1.5 2\n", "400,410: 1.5 2"),
    CASE("a number in prose is no name", "# run 3\n1.5 2\n3 -4\n", NUMBERED),
    CASE("commented names settle a doubt", "# a b c d\n0 1 2 3\n9 0 4 4\n", "a,b,c,d: 0 1 2 3; 9 0 4 4"),
    CASE("a column named #", "#,a\n1,2\n", "#,a: 1 2"),
    CASE("a number among the names", "a,b,2024\n1,2,3\n", "a,b,2024: 1 2 3"),
    CASE("pandas index", ",a,b\n0,1.5,2\n1,3,-4\n", AB, .note = "index"),
    CASE("index of two levels", ",,a,b\n0,0,1.5,2\n0,1,3,-4\n", AB),
    CASE("index read back", ",Unnamed: 0,a,b\n0,0,1.5,2\n1,1,3,-4\n", AB),
    CASE("index asked for", ",a\n7,1\n", "Unnamed: 0: 7", .columns = {"Unnamed: 0"}),
    CASE("write.csv", "\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",3,-4\n", AB),
    CASE("write.table", "\"a\" \"b\"\n\"5\" 1.5 2\n\"9\" 3 -4\n", AB),
    CASE("write.table without quotes", "a\tb\n1\t1.5\t2\n2\t3\t-4\n", AB),
    CASE("row names of text", "a,b\nx,1.5,2\ny,3,-4\n", AB),
    CASE("numbered over an index", ",0,1\n5,1.5,2\n9,3,-4\n", NUMBERED, .note = "numbers the columns"),
    CASE("years over an index", ",2019,2020\n0,1,2\n1,3,4\n", "2019,2020: 1 2; 3 4"),
    CASE("numbered over floats", "0,1,2\n.5,1.0,2.0\n3.0,4.0,5.0\n6.0,7.0,8.0\n",
         "0,1,2: 0.5 1 2; 3 4 5; 6 7 8"),
    CASE("numbered, with a name", "0,1,2,y\n5,6,7,1\n", "0,1,2,y: 5 6 7 1", .warning = "'y'"),
    CASE("a range is data", "0,1,2,3\n4,5,6,7\n", "0,1,2,3: 0 1 2 3; 4 5 6 7", .warning = "line 1 (0,1,2,3)"),
    CASE("typed numbers are data", "0,1\n1,0\n0.6,0.8\n", "0,1: 0 1; 1 0; 0.6 0.8", .warning = "pandas"),
    CASE("text beside data, no header", "x,1.5,2\ny,3,-4\n", "1,2: 1.5 2; 3 -4"),
    CASE("years in every row", "x,1990,1995\ny,2001,2004\n", "1,2: 1990 1995; 2001 2004"),
    CASE("a column named true", "true,pred\n1,0.5\n", "true,pred: 1 0.5"),
    CASE("a column named 0", "0,a,b\n1.5,2,3\n", "0,a,b: 1.5 2 3"),
    CASE("a group called Total", "t,a,b\nTotal,1.5,2\nTotal,3,-4\n", AB),
    CASE("header only", "a;b\n", "a,b:"),
    CASE("a selection", "a,t,b\n1,x,2\n", "b,a,b: 2 1 2", .columns = {"b", "a", "b"}),
    CASE("a bad column left out", "a,b\n1,2\n3,x\n", "a: 1; 3", .columns = {"a"}),
    CASE("codes", "a,t\n1.5,5G\n2,12A\n", "a: 1.5; 2", .note = "'t' has more words or codes"),
    CASE("text with numbers in it", "a,t,u,v,w\n1,5 Main St,1.jpg,f(2),2101.00001v2\n", "a: 1"),
    CASE("units left out", "a,w\n1,5 kg\n", "a: 1", .columns = {"a"}),
    CASE("units as names", "400 nm,2.5 kg\n1.5,2\n", "400 nm,2.5 kg: 1.5 2"),
    CASE("mostly words", "a,t\n1,x\n2,5\n3,y\n", "a: 1; 2; 3", .warning = "'t'"),
};

static const csv_case nulls[] = {
    CASE("empty", "a,b\n1,2\n3,\n", "!row 1: line 3 has a missing value (''): column 'b' holds a null"),
    CASE("NA", "NA,2\n3,4\n", "!row 0: line 1 has a missing value ('NA'): column '0'"),
    CASE("a row of them", "a,b\n1,2\n,\n3,4\n", "!row 1: line 3"),
    CASE("a first row of them", ",\n1,2\n", "!row 0: line 1"),
    CASE("a first row of text and them", "x,NA,NA\ny,1,2\nz,3,4\n", "!row 0: line 1 has a missing"),
    CASE("that row as zeros", "x,,\ny,1,2\n", "1,2: 0 0; 1 2", .nulls = QDP_NULLS_ZERO),
    CASE("mostly points", "a,b\n1,.\n2,.\n3,4\n", "!('.'): column 'b' holds a null"),
    CASE("a column of them", "a,b\n1,\n2,NA\n", "a: 1; 2", .warning = "'b'"),
    CASE("that column as zeros", "a,b\n1,\n2,\n", "a,b: 1 0; 2 0", .warning = "'b'", .nulls = QDP_NULLS_ZERO),
    CASE("in the only row", "a,b\n1,\n,\n", "!column 'b' holds a null"),
    CASE("that column by name", "a,b\n1,\n2,\n", "!column 'b' holds a null", .columns = {"b"}),
    CASE("at the end of one column", "x\r\n1\r\n\r\n\r\n", "x: 1",
         .warning = "at the end are left out (2 in"),
    CASE("those as zeros", "x\n1\n\n\n", "x: 1; 0; 0", .nulls = QDP_NULLS_ZERO, SKIP(0)),
    CASE("at the top of one column", "\n7\n", "0: 0; 7", .nulls = QDP_NULLS_ZERO, SKIP(0)),
    CASE("as zeros", "a,b\n,2\n#N/A,\"\"\nnull,1\n,\n", "a,b: 0 2; 0 0; 0 1; 0 0", .warning = "'a'",
         .nulls = QDP_NULLS_ZERO),
    CASE("between tabs", "\t2\n\t\n3\t\n", "0,1: 0 2; 0 0; 3 0", .nulls = QDP_NULLS_ZERO),
    CASE("in one column", "x\n1\n\n\"\"\n#N/A\n2\n\n", "x: 1; 0; 0; 0; 2", .warning = "at the end",
         .nulls = QDP_NULLS_ZERO),
    CASE("blank lines in one column", "x\n1\n\n2\n", "x: 1; 2", .warning = "blank lines in column 'x'"),
};

static const csv_case options[] = {
    CASE("a header of numbers", "7,2\n1.5,2\n3,-4\n", "7,2: 1.5 2; 3 -4", HEADER),
    CASE("below a title", "Export\n\n7,2\n1.5,2\n", "7,2: 1.5 2", HEADER, .note = "a title: Export"),
    CASE("below a padded title", "Report,,\n,,\nland,2019,2020\nx,5,7\n", "2019,2020: 5 7", HEADER),
    CASE("a header of words", "Export\na,b\n1.5,2\n3,-4\n", AB, HEADER),
    CASE("a commented header", "# a b\n1.5 2\n3 -4\n", AB, HEADER),
    CASE("a header alone", "0,1\n", "0,1:", HEADER),
    CASE("no header", "0,1,2,3\n9,0,4,4\n", "0,1,2,3: 0 1 2 3; 9 0 4 4", NO_HEADER),
    CASE("no header, but words", "a,b\n1,2\n3,4\n", "!row 0: line 1, column '0': 'a'", NO_HEADER),
    CASE("no header, but a comment", "# a b\n1.5 2\n3 -4\n", NUMBERED, NO_HEADER),
    CASE("no header, but a title", "Export\n1.5,2\n3,-4\n", NUMBERED, NO_HEADER),
    CASE("skipped numbers", "1,2\r\n\r\n\"open\r\na,b\r\n1.5,2\r\n3,-4\r\n", AB, SKIP(3)),
    CASE("skipped units", "a,b\nm,kg\n1.5,2\n3,-4\n", NUMBERED, SKIP(2), NO_HEADER),
    CASE("skipped lines count", "x\ny\na,b\n1,2\n3,oops\n", "!row 1: line 5", SKIP(2)),
    CASE("no title below them", "x\nExport of 2024\n1,2\n3,4\n", "!row 0: line 2", SKIP(1), NO_HEADER),
    CASE("too few skipped", "Export\na,b\n1,2\n", "!'Export'", SKIP(0)),
    CASE("all skipped", "1,2\n3,4", "!empty below the 2 lines", SKIP(2)),
    CASE("totals with skip", "t,a\nx,1\nTotal,3\n", "a: 1; 3", SKIP(0), .warning = "may hold totals"),
    CASE("one column of decimal commas", "x\n1,5\n2,25\n", "x: 1.5; 2.25", .delimiter = ";"),
    CASE("two columns of integers", "1,05\n2,25\n", "0,1: 1 5; 2 25", .delimiter = ","),
    CASE("colons", "a:b\n1.5:2\n3:-4\n", AB, .delimiter = ":"),
    CASE("blanks", "a  b\n1,5\t2\n3 -4\n", AB, .delimiter = " "),
    CASE("over a declared one", "sep=,\na;b\n1,5;2\n3;-4\n", AB, .delimiter = ";"),
    CASE("copies of a header", "a,b\n1.5,2\na,b\n3,-4\na,b", AB, HEADER, .note = "copies of the header (2"),
    CASE("copies of a guessed header", "a,b\n1,2\n3,4\na,b\n5,6\n", "!`header` (--header) to true"),
    CASE("copies of pandas' header", ",0,1\n0,1.5,2\n,0,1\n0,3,-4\n", NUMBERED, .warning = "its copies"),
    CASE("a row like the header", "0,1\n1,0\n0,1\n", "0,1: 1 0; 0 1", HEADER),
};

static const csv_case guesses[] = {
    CASE("two frames", "0,1,0\n.5,.5,1\n", "0,1,2: 0 1 0; 0.5 0.5 1", .warning = "line 1 (0,1,0)"),
    CASE("a series", "0\n5\n3\n", "0: 0; 5; 3", .warning = "`header` (--header)"),
    CASE("zeros", "0,0,0\n.5,.5,1\n", "0,1,2: 0 0 0; 0.5 0.5 1"),
    CASE("bits", "0,1,0,0,1\n1,1,0,0,0\n", "0,1,2,3,4: 0 1 0 0 1; 1 1 0 0 0"),
    CASE("tickets", "a,t\n1,A/5 211\n2,3734\n3,1138\n4,PC 17\n5,3308\n", "a: 1; 2; 3; 4; 5",
         .warning = "'t'"),
    CASE("postcodes", "a,t\n1,02134\n2,SW1A 1AA\n3,10001-1234\n4,94110\n", "a: 1; 2; 3; 4", .warning = "'t'"),
    CASE("codes by name", "t\n1\nA1\n3\nB2\n", "!row 1: line 3, column 't': 'A1'", .columns = {"t"}),
    CASE("one slip", "a,t\n1,10\n2,1O\n3,12\n", "!`exclude` (--exclude)"),
    CASE("slips among fractions", "a,t\n1,1.5\n2,1.O\n3,2.O\n4,2.5\n", "!row 1: line 3"),
    CASE("LIBSVM", "+1 1:3 2:4\n-1 1:5 2:12\n", "!LIBSVM"),
    CASE("SVMlight", "# made\n3 qid:1 4:.5 # a\n0\n1,2 qid:1 7:1e-3\n", "!LIBSVM"),
    CASE("times of day", "5 9:30\n6 10:15\n7 01:00\n", "0: 5; 6; 7"),
    CASE("libFFM", "1 0:12:1 1:45:1\n0 0:3:1 1:40:1 2:7:1\n", "!libFFM"),
    CASE("Vowpal Wabbit", "0 | price:.23 age:.05 2006\n1 2 'b | price:.18 age:.35 1976\n", "!Vowpal Wabbit"),
    CASE("its namespaces", "1 |text good film\n-1 |text bad\n", "!Vowpal Wabbit"),
    CASE("without blanks", "1|f a:1 b:2\n-1|f a:3 b:2\n", "!Vowpal Wabbit"),
    CASE("its labels by name", "1 0:12:1 1:45:1\n0 0:3:1 1:40:1\n", "0: 1; 0", .columns = {"0"}),
    CASE("two times", "5 9:30:00 9:45:10.5\n6 10:15:00 11:00:00.5\n", "0: 5; 6"),
    CASE("addresses", "5 10.0.0.1:80 10.0.0.2:443\n6 10.0.0.3:80 10.0.0.2:443\n", "0: 5; 6"),
    CASE("keys between bars", "5|a:1 b:2|7\n6|a:3 b:4|8\n", "0,2: 5 7; 6 8"),
    CASE("time series", "#a\n@problemName p\n@data\n1.5,2.5,3.5:a\n1.5,2.5,4.5:b\n", "!.ts file"),
    CASE("MatrixMarket", "%%MatrixMarket matrix array real general\n2 1\n.5\n.7\n", "!MatrixMarket"),
    CASE("sparse ARFF", "% 1,2\n\n@RELATION r\n@attribute a real\n@DATA\n{0 1}\n",
         "!ARFF file with sparse rows"),
    CASE("its rows", "% 1,2\n\n@RELATION r\n@attribute a real\n@DATA\n1\n", "0: 1", SKIP(5), NO_HEADER),
};

static const csv_case errors[] = {
    CASE("stray word", "a,b\n1,2\n\n3,oops\n", "!row 1: line 4, column 'b': 'oops' is not a number"),
    CASE("in the first row", "a,b\n1,oops\n3,4\n", "!row 0: line 2, column 'b'"),
    CASE("in the first row, no header", "oops,2\n3,4\n5,6\n", "!row 0: line 1, column '0'"),
    CASE("in the only numeric column", "t,x\nu,oops\nv,1\n", "!row 0: line 2, column 'x'"),
    CASE("in the only column", "x\nn 1\n1\n2\n", "!row 0: line 2, column 'x'"),
    CASE("a mistyped first number", "1.5x\n1.5\n2.5\n", "!row 0: line 1, column '0': '1.5x'"),
    CASE("the same beside text", "u,-1.o\nv,1.5\nw,2.5\n", "!row 0: line 1, column '1'"),
    CASE("stray words after an integer", "1,x,y\n2,3,4\n4,5,6\n", "!row 0: line 1, column '1'"),
    CASE("years or data", "land,2019,2020\nx,5,7\ny,8,2\n", "!ambiguous"),
    CASE("years below a padded title", "Report,,\n,,\nland,2019,2020\nx,5,7\n",
         "!line 3 (land,2019,2020) is ambiguous", .nulls = QDP_NULLS_ZERO),
    CASE("years below groups", "Land,Values,\nland,2019,2020\nx,5,7\n",
         "!line 2 (land,2019,2020) is ambiguous"),
    CASE("complex numbers", "a,b\n(1+2j),1\n(3-4.5j),2\n", "!column 'a': '(1+2j)' is not a plain number"),
    CASE("Fortran's exponent", "a,b\n1.0D+00,1\n", "!column 'a': '1.0D+00' is not a plain number"),
    CASE("comments after numbers", "1,2 # x\n3,4 # y\n", "!column '1': '2 # x' is not a plain number"),
    CASE("a list in braces", "id,v\n1,\"{0.5,1.5}\"\n", "!one real number to a cell"),
    CASE("units", "a,b\nm,kg\n1,2\n3,4\n", "!`skip` (--skip) to 2 and"),
    CASE("units that start with none", "a,b\n-,kg\n1,2\n3,4\n", "!`skip` (--skip) to 2 and"),
    CASE("a footer", "a,b\n1,2\n3,4\n(2 rows)\n", "!truncated or have a footer"),
    CASE("units below an index", ",a,b\n-,m,kg\n0,1,2\n1,3,4\n", "!row 0: line 2, column 'a'"),
    CASE("a word before a number", "about 1\t2\n3\t4\n5\t6\n", "!column '0': 'about 1'"),
    CASE("two stray words", "1.5,x,y\n1,2,3\n4,5,6\n", "!row 0: line 1, column '1'"),
    CASE("two stray words after a gap", "a,b,c\n\n1,x,y\n1,2,3\n4,5,6\n", "!row 0: line 3, column 'b'"),
    CASE("mostly dashes", "a,b\n-,1\n-,2\n3,4\n", "!('-'): column 'a' holds a null"),
    CASE("totals", "t,a\nx,1\ny,2\nTotal,3\n,\n", "!(Total,3) is ambiguous"),
    CASE("a spreadsheet error", "#DIV/0!,2\n3,4\n", "!row 0: line 1, column '0': '#DIV/0!'"),
    CASE("after a quoted line end", "t,a\n\"x\ny\",1\nz,2b\n", "!row 1: line 4"),
    CASE("control characters", "a\n1\n2\x1B[0m\n", "!'2\\x1b[0m'"),
    CASE("short row", "a,b,c\n1,2,3\n4,5\n", "!row 1: line 3 has 2 fields where the header has 3"),
    CASE("short first row", "1,2\n3,4,5\n6,7,8\n", "!row 1: line 2 has 3 fields where the first row has 2"),
    CASE("short row between spaces", "1 2 3\n4 5 \n6 7 8\n", "!line 2 has 2 fields", .nulls = QDP_NULLS_ZERO),
    CASE("long row", "a,b\n1,2\n3,4,5\n", "!line 3 has 3 fields"),
    CASE("too few names", "a,b\n1.5,2,3\n4,5,6\n", "!line 2 has 3 fields where the header has 2"),
    CASE("numbers above the header", "7\na,b\n1,2\n", "!row 1: line 2"),
    CASE("a first row with another delimiter", "1;2\n3,4\n5,6\n7,8\n", "!row 0: line 1"),
    CASE("unclosed quote", "a,t\n1,x\n2,\"y\n3,z\n", "!row 1: a quote on line 3 is never closed"),
    CASE("a quote that swallows a row", "a,t\n1,\"x\n2,\"y\n3,z\n", "!row 0: a quote on line 2"),
    CASE("percent", "a,b\n1,5%\n2,6%\n", "!column 'b': '5%' is not a plain number"),
    CASE("a unit", "id,w\n1,5 kg\n2,6kg\n", "!column 'w' has the type text; it holds numbers with a unit"),
    CASE("any unit after a fraction", "id;w\n1;2,5 Stk\n", "!column 'w'"),
    CASE("NumPy's repr", "id,w\n1,np.float64(0.5)\n2,np.int64(-3)\n", "!column 'w'"),
    CASE("PyTorch's repr", "id,w\n1,\"tensor(0.5, device='cuda:0')\"\n", "!column 'w'"),
    CASE("pixels in one cell", "id,w\n1,70 80 82 72 58 58\n", "!column 'w'"),
    CASE("a tuple in a cell", "id,w\n1,\"(0.5, 1e-3)\"\n", "!column 'w'"),
    CASE("thousands", "a;b\n1.234,5;1\n", "!'1.234,5' is not a plain number"),
    CASE("thousands or decimals", "a,b\n\"1,234\",1\n", "!'1,234' is ambiguous"),
    CASE("thousands among decimal commas", "a;b\n1,5;1.234\n", "!'1.234' is ambiguous"),
    CASE("two decimal marks", "a;b\n1,5;2,5\n3,5;4.5\n", "!has a decimal point"),
    CASE("a list in a cell", "id,v\n1,\"[0.5, 1.5]\"\n", "!one real number to a cell"),
    CASE("one column of decimal commas", "x\n1,5\n2,25\n", "!`delimiter` (--delimiter)"),
    CASE("numbered or data", "0,1,2,3\n9,0,4,4\n", "!line 1 (0,1,2,3) is ambiguous"),
    CASE("wavelengths or data", "t,400,410,420\nx,.1,.2,.3\ny,.1,.2,.3\nz,.1,.2,.3\n", "!ambiguous"),
    CASE("wavelengths alone", "400,410,420\n.1,.2,.3\n.1,.2,.3\n.1,.2,.3\n", "!ambiguous"),
    CASE("three numbered columns", "0,1,2\n9,9,1\n9,9,2\n9,9,3\n9,9,4\n9,9,5\n9,9,6\n9,9,7\n9,9,8\n",
         "!ambiguous"),
    CASE("only text", "a,b\nx,y\n", "!numeric"),
    CASE("only blanks", "\n \n# hello\n", "!empty"),
};

static qdp_workers *workers;

static qdp_status print_table(qdp_source *source, FILE *out, qdp_error *err) {
    double values[64] = {0};
    QDP_TRY(qdp_source_ensure_counted(source, workers, NULL, err));
    assert_in_range(source->rows * source->width, 0, QDP_COUNTOF(values));
    if (source->rows) QDP_TRY(qdp_read_rows(source, 0, source->rows, workers, NULL, values, err));
    for (size_t i = 0; i < source->columns.feature_count; i++)
        (void)fprintf(out, "%s%s", i ? "," : "", source->columns.items[source->columns.features[i]].name);
    (void)fputc(':', out);
    for (int64_t i = 0; i < source->rows * source->width; i++)
        (void)fprintf(out, "%s %g", i && i % source->width == 0 ? ";" : "", values[i]);
    return QDP_OK;
}

static bool says(const char *(*borrow)(const qdp_source *, size_t), const qdp_source *source,
                 const char *words) {
    for (size_t i = 0; borrow(source, i); i++)
        if (strstr(borrow(source, i), words)) return true;
    return false;
}

static bool passes(const csv_case *c, const void *bytes, size_t size) {
    qdp_error err;
    qdp_file *file;
    qdp_source *source;
    qdp_source_options opt = {.struct_size = sizeof opt,
                              .nulls = c->nulls,
                              .header = c->header,
                              .delimiter = c->delimiter,
                              .has_skip = c->has_skip,
                              .skip = c->skip};
    while (c->columns[opt.column_count]) opt.column_count++;
    if (opt.column_count) opt.columns = c->columns;
    assert_ok(qdp_file_open(write_temp_file("case.csv", bytes, size).text, &file, &err));

    char got[sizeof err.message + 64] = "";
    FILE *out = fmemopen(got, sizeof got, "w");
    qdp_status rc = qdp_csv_open(file, &opt, &source, &err);
    if (!rc) rc = print_table(source, out, &err);
    if (rc) (void)fprintf(out, "!row %" PRId64 ": %s", err.row, err.message);
    (void)fclose(out);
    qdp_status refusal = strstr(got, "Python package") ? QDP_ERR_UNSUPPORTED : QDP_ERR_DATA;
    bool right = c->want[0] == '!' ? rc == refusal && strstr(got, c->want + 1) : strcmp(got, c->want) == 0;
    bool noted = !c->note || says(qdp_source_borrow_note, source, c->note);
    const char *first = qdp_source_borrow_warning(source, 0);
    bool warned = c->warning ? says(qdp_source_borrow_warning, source, c->warning) : rc || !first;
    if (!warned) print_error("%s: the first warning is: %s\n", c->name, first ? first : "none");
    if (!right) print_error("%s: got %s\n  expected %s\n", c->name, got, c->want);
    if (!noted) print_error("%s: no note says %s\n", c->name, c->note);
    qdp_source_destroy(source);
    qdp_file_release(file);
    return right && noted && warned;
}

static void run_cases(const csv_case *cases, size_t count) {
    int failures = 0;
    for (size_t i = 0; i < count; i++) failures += !passes(&cases[i], cases[i].text, strlen(cases[i].text));
    assert_int_equal(failures, 0);
}

static void test_dialects(void **state) { (void)state, run_cases(dialects, QDP_COUNTOF(dialects)); }
static void test_headers(void **state) { (void)state, run_cases(headers, QDP_COUNTOF(headers)); }
static void test_nulls(void **state) { (void)state, run_cases(nulls, QDP_COUNTOF(nulls)); }
static void test_options(void **state) { (void)state, run_cases(options, QDP_COUNTOF(options)); }
static void test_guesses(void **state) { (void)state, run_cases(guesses, QDP_COUNTOF(guesses)); }
static void test_errors(void **state) { (void)state, run_cases(errors, QDP_COUNTOF(errors)); }

static void test_utf16(void **state) {
    (void)state;
    static const uint16_t text[] = u"\uFEFFTitel ä\r\nµ😀\t上\r\n1,5\t2\r\n3\t−4\r\n";
    static const csv_case whole = CASE("UTF-16", "", "µ😀,上: 1.5 2; 3 -4", .note = "Titel ä");
    static const csv_case cut = CASE("UTF-16 cut short", "", "!truncated");
    unsigned char bytes[sizeof text - 2];
    for (size_t big_endian = 0; big_endian < 2; big_endian++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (unsigned char)(text[i / 2] >> (i % 2 == big_endian ? 0 : 8));
        assert_true(passes(&whole, bytes, sizeof bytes));
        assert_true(passes(&whole, bytes + 2, sizeof bytes - 2));
        assert_true(passes(&cut, bytes, sizeof bytes - 1));
    }
}

static void test_finding_a_nonfinite_column(void **state) {
    (void)state;
    static const char text[] = "a,t,b,c\n1,x,2,3\n4,y,-inf,nan\n";
    qdp_error err;
    qdp_file *file;
    qdp_source *source;
    assert_ok(qdp_file_open(write_temp_file("case.csv", text, sizeof text - 1).text, &file, &err));
    assert_ok(
        qdp_csv_open(file, &(qdp_source_options){.struct_size = sizeof(qdp_source_options)}, &source, &err));
    assert_null(qdp_find_nonfinite_column(source, 1));
    assert_ok(qdp_source_ensure_counted(source, workers, NULL, &err));
    assert_null(qdp_find_nonfinite_column(source, 0));
    assert_string_equal(qdp_find_nonfinite_column(source, 1), "b");
    qdp_source_destroy(source);
    qdp_file_release(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_dialects), cmocka_unit_test(test_headers),
        cmocka_unit_test(test_nulls),    cmocka_unit_test(test_errors),
        cmocka_unit_test(test_options),  cmocka_unit_test(test_guesses),
        cmocka_unit_test(test_utf16),    cmocka_unit_test(test_finding_a_nonfinite_column),
    };
    if (qdp_workers_create(1, &workers, NULL)) return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    qdp_workers_destroy(workers);
    return failures;
}
