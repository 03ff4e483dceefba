IDL = ../../thrift/hbase2.thrift
BINDINGS = gen/hbase2/hbase2.go

bin/webtable: $(BINDINGS) go.mod $(wildcard */*.go)
	go build -o bin/ ./webtable ./hexcells
	touch $@

$(BINDINGS): $(IDL)
	mkdir -p gen
	thrift --gen go:skip_remote -out gen $(IDL)
	touch $@

.PHONY: lint
lint: $(BINDINGS)
	go vet ./connect ./webtable ./hexcells ./users
	! gofmt -d connect webtable hexcells users | grep .
