<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rowgate</groupId>
  <artifactId>pig-jars</artifactId>
  <version>1</version>

  <!-- What Pig needs beyond HBase's own jars. They are fetched without their dependencies. -->
  <dependencies>
    <dependency><groupId>org.apache.pig</groupId><artifactId>pig</artifactId><version>0.18.0</version></dependency>
    <dependency><groupId>org.antlr</groupId><artifactId>antlr-runtime</artifactId><version>3.4</version></dependency>
    <dependency><groupId>joda-time</groupId><artifactId>joda-time</artifactId><version>2.9.3</version></dependency>
    <dependency><groupId>jline</groupId><artifactId>jline</artifactId><version>2.11</version></dependency>
    <dependency><groupId>dk.brics.automaton</groupId><artifactId>automaton</artifactId><version>1.11-8</version></dependency>
  </dependencies>
</project>
