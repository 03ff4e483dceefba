# `./dev lint` calls this once tests/hbase-suite has fetched HBase's jars. The other jobs need large downloads, so javac
# checks them only when they run.
BUILD = ../../build

.PHONY: lint
lint:
	javac -J-XX:TieredStopAtLevel=1 -Xlint:all,-path,-classfile -Werror -proc:none -cp '$(BUILD)/hbase-suite/jars/*' \
	  -d $(BUILD)/ecosystem/lint jobs/Job.java jobs/Client*Job.java
	cd gohbase && go vet .
	! gofmt -d gohbase | grep .
