IDL = ../../../thrift/hbase1.thrift
BINDINGS = target/hb1_hbase.o target/hb1_hbase1_types.o
PROGRAMS = target/phone_book target/hex_cells
CPPFLAGS += -isystem target $(shell pkg-config --cflags thrift_c_glib gio-2.0)
LDLIBS += $(shell pkg-config --libs thrift_c_glib gio-2.0)
WARNINGS = -Wall -Wextra

all: $(PROGRAMS)

$(PROGRAMS): target/%: %.c gateway.c gateway.h $(BINDINGS)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -o $@ $< gateway.c $(BINDINGS) $(LDLIBS)

$(BINDINGS): target/%.o: target/hb1_hbase.h
	$(CC) $(CPPFLAGS) $(CFLAGS) -w -c -o $@ target/$*.c

target/hb1_hbase.h: $(IDL)
	mkdir -p target
	thrift --gen c_glib -out target $(IDL)
	touch $@

.PHONY: all lint
lint: target/hb1_hbase.h
	$(CC) $(CPPFLAGS) $(WARNINGS) -Werror -fsyntax-only *.c
	clang-tidy --quiet *.c -- $(CPPFLAGS) 2>/dev/null
