package jobs;

import java.util.Arrays;
import org.apache.tinkerpop.gremlin.process.traversal.dsl.graph.GraphTraversalSource;
import org.apache.tinkerpop.gremlin.structure.Vertex;
import org.janusgraph.core.JanusGraph;
import org.janusgraph.core.JanusGraphFactory;
import org.janusgraph.core.PropertyKey;
import org.janusgraph.core.schema.JanusGraphManagement;

/** JanusGraph: a schema with a unique index, a chain of vertices, and traversals after opening it again. */
final class JanusGraphJob extends Job {
  public static void main(String[] args) { new JanusGraphJob().runAndExit(args); }

  @Override
  void run(String table) throws Exception {
    try (JanusGraph graph = open(table)) {
      JanusGraphManagement schema = graph.openManagement();
      PropertyKey name = schema.makePropertyKey("name").dataType(String.class).make();
      schema.makePropertyKey("city").dataType(String.class).make();
      schema.makeEdgeLabel("next").make();
      schema.buildIndex("byName", Vertex.class).addKey(name).unique().buildCompositeIndex();
      schema.commit();
      for (int n = 0; n < ROWS; n++) {
        Vertex vertex = graph.addVertex("name", key(n), "city", city(n));
        if (n > 0) {
          graph.traversal().V().has("name", key(n - 1)).next().addEdge("next", vertex);
        }
        if (n % 250 == 0) {
          graph.tx().commit();
        }
      }
      graph.tx().commit();
    }
    try (JanusGraph graph = open(table)) {
      GraphTraversalSource g = graph.traversal();
      expect("two steps", Arrays.asList(key(44)),
          g.V().has("name", key(42)).out("next").out("next").values("name").toList());
      expect("full scan", rows(n -> n % 7 == 3, Job::key), g.V().has("city", city(3)).values("name").order().toList());
      g.V().has("name", key(43)).drop().iterate();
      graph.tx().commit();
      expect("edges", ROWS - 3L, g.E().count().next());
      graph.tx().rollback();
    }
  }

  private JanusGraph open(String table) {
    String[] hostAndPort = address.split(":");
    return JanusGraphFactory.build()
        .set("storage.backend", "hbase")
        .set("storage.hostname", hostAndPort[0])
        .set("storage.port", hostAndPort[1])
        .set("storage.hbase.table", table)
        .open();
  }
}
