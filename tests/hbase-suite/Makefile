# Fetches HBase's jars and compiles the runner. `./dev test-hbase` and `./dev lint` call this.
OUT = ../../build/hbase-suite
JAVAC = javac -J-XX:TieredStopAtLevel=1 -Xlint:all,-path,-classfile -proc:none -cp '$(OUT)/jars/*'
SOURCES = $(wildcard suite/*.java)

$(OUT)/built: $(OUT)/fetched $(SOURCES)
	rm -rf $(OUT)/classes
	$(JAVAC) -d $(OUT)/classes $(SOURCES)
	java -XX:TieredStopAtLevel=1 -cp '$(OUT)/classes:$(OUT)/jars/*' suite.Patcher $(OUT)/classes
	touch $@

# Hadoop 2's servlet API and Jersey would shadow HBase's.
$(OUT)/fetched: pom.xml
	rm -rf $(OUT)/jars
	mvn --batch-mode --quiet dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=$(OUT)/jars
	rm -f $(OUT)/jars/servlet-api-2.5.jar $(OUT)/jars/jersey-*-1.9.jar
	touch $@

.PHONY: lint
lint: $(OUT)/fetched
	$(JAVAC) -Werror -d $(OUT)/lint $(SOURCES)
