# Whole plans, for each rule of the planner. Write a `plan` record up to its `----`, and let plans.rs fill it in.

statement
CREATE TABLE t AS SELECT value AS id, value || '.tif' AS path, RS_OutDb(value || '.tif', 'tiff', 'B', 64, 32) AS r FROM range(3)

statement
CREATE TABLE zones AS SELECT value AS zone, ST_Buffer(ST_Point(value, 0), 1) AS g FROM range(5)

statement
CREATE TABLE sites AS SELECT value AS site, ST_Point(value, 0) AS p, value::real AS depth, arrow_cast(value, 'Timestamp(Second, None)') AS seen FROM range(9)

statement
CREATE TABLE held AS SELECT value AS id, RS_MakeEmptyRaster(1, 'B', 1000, 500, value, 0, 1) AS r FROM range(4)

statement
COPY (SELECT * FROM held) TO '{tmp}/held.parquet'

# Metadata needs no operator of ours.
plan
SELECT RS_Width(r) FROM t WHERE RS_NumBands(r) = 1
----
logical:
Projection: rs_width(t.r)
  Filter: rs_numbands(t.r) = UInt32(1)
    TableScan: t projection=[r]
physical:
ProjectionExec: expr=[rs_width(r@0) as rs_width(t.r)]
  FilterExec: rs_numbands(r@0) = 1
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Opening files takes batches as they come.
plan
SELECT RS_FromPath(path) FROM t
----
logical:
Projection: __lifted_1 AS rs_frompath(t.path)
  Evaluate: rs_frompath(t.path) as __lifted_1
    TableScan: t projection=[path]
physical:
ProjectionExec: expr=[__lifted_1@1 as rs_frompath(t.path)]
  EnsureLoadedExec: batches=plain, calls=[rs_frompath(path@0) as __lifted_1]
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Block functions share one operator, and a repeated call is made once.
plan
SELECT RS_Count(r) AS a, RS_SummaryStats(r, 'sum') AS b, RS_Count(r) + 1 AS c FROM t
----
logical:
Projection: __lifted_1 AS a, __lifted_2 AS b, __lifted_1 + Int64(1) AS c
  Evaluate: rs_count(__carried_1) as __lifted_1, rs_summarystats(t.r, Utf8("sum")) as __lifted_2
    Projection: t.r AS __carried_1, t.r
      TableScan: t projection=[r]
physical:
ProjectionExec: expr=[__lifted_1@2 as a, __lifted_2@3 as b, __lifted_1@2 + 1 as c]
  RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
    EnsureLoadedExec: batches=gathered, calls=[rs_count(__carried_1@0) as __lifted_1, rs_summarystats(r@1, sum) as __lifted_2]
      CoalescePartitionsExec
        ProjectionExec: expr=[r@0 as __carried_1, r@0 as r]
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Nested calls are stacked.
plan
SELECT RS_Count(RS_FromPath(path)) AS n FROM t
----
logical:
Projection: __lifted_2 AS n
  Evaluate: rs_count(__lifted_1) as __lifted_2
    Evaluate: rs_frompath(t.path) as __lifted_1
      TableScan: t projection=[path]
physical:
ProjectionExec: expr=[__lifted_2@2 as n]
  EnsureLoadedExec: batches=gathered, calls=[rs_count(__lifted_1@1) as __lifted_2]
    CoalescePartitionsExec
      EnsureLoadedExec: batches=plain, calls=[rs_frompath(path@0) as __lifted_1]
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Pixels that no call needs come last.
plan
SELECT RS_EnsureLoaded(r) AS l, RS_Count(RS_FromPath(path)) AS n FROM t
----
logical:
Projection: __lifted_1 AS l, __lifted_3 AS n
  Evaluate: rs_ensureloaded(t.r) as __lifted_1
    Evaluate: rs_count(__lifted_2) as __lifted_3
      Evaluate: rs_frompath(t.path) as __lifted_2
        TableScan: t projection=[path, r]
physical:
ProjectionExec: expr=[__lifted_1@4 as l, __lifted_3@3 as n]
  EnsureLoadedExec: batches=sliced, calls=[rs_ensureloaded(r@1) as __lifted_1]
    EnsureLoadedExec: batches=gathered, calls=[rs_count(__lifted_2@2) as __lifted_3]
      CoalescePartitionsExec
        EnsureLoadedExec: batches=plain, calls=[rs_frompath(path@0) as __lifted_2]
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A constant location is opened while planning, and what follows from it is folded.
plan
SELECT id * RS_Width(RS_FromPath('{testdata}/derived/dem.tif')) AS n FROM t
----
logical:
Projection: t.id * Int64(48) AS n
  TableScan: t projection=[id]
physical:
ProjectionExec: expr=[id@0 * 48 as n]
  DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# One that fails stays, for the rows that need it.
plan
SELECT CASE WHEN id > 5 THEN RS_Width(RS_FromPath('{tmp}/absent.tif')) END AS n FROM t
----
logical:
Projection: CASE WHEN t.id > Int64(5) THEN rs_width(__lifted_1) END AS n
  Evaluate: rs_frompath(Utf8("{tmp}/absent.tif")) if t.id > Int64(5) IS TRUE as __lifted_1
    TableScan: t projection=[id]
physical:
ProjectionExec: expr=[CASE WHEN id@0 > 5 THEN rs_width(__lifted_1@1) END as n]
  EnsureLoadedExec: batches=plain, calls=[rs_frompath({tmp}/absent.tif) if (id@0 > 5) IS NOT DISTINCT FROM true as __lifted_1]
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A band that is read whole is loaded, and no other.
plan
SELECT RS_SetValue(r, 1, 2, 3, 0) AS edited FROM t
----
logical:
Projection: __lifted_2 AS edited
  Evaluate: rs_setvalue(__lifted_1, Int64(1), Int64(2), Int64(3), Int64(0)) as __lifted_2
    Evaluate: rs_ensureloaded(t.r, Int64(1)) as __lifted_1
      TableScan: t projection=[r]
physical:
ProjectionExec: expr=[__lifted_2@2 as edited]
  EnsureLoadedExec: batches=sliced, calls=[rs_setvalue(__lifted_1@1, 1, 2, 3, 0) as __lifted_2]
    EnsureLoadedExec: batches=sliced, calls=[rs_ensureloaded(r@0, 1) as __lifted_1]
      DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A load is not repeated.
plan
SELECT RS_SetValue(RS_EnsureLoaded(r), 1, 2, 3, 0) AS edited FROM t
----
logical:
Projection: __lifted_2 AS edited
  Evaluate: rs_setvalue(__lifted_1, Int64(1), Int64(2), Int64(3), Int64(0)) as __lifted_2
    Evaluate: rs_ensureloaded(t.r) as __lifted_1
      TableScan: t projection=[r]
physical:
ProjectionExec: expr=[__lifted_2@2 as edited]
  EnsureLoadedExec: batches=sliced, calls=[rs_setvalue(__lifted_1@1, 1, 2, 3, 0) as __lifted_2]
    EnsureLoadedExec: batches=sliced, calls=[rs_ensureloaded(r@0) as __lifted_1]
      DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Each branch of CASE is guarded by the tests before it.
plan
SELECT CASE WHEN id = 0 THEN RS_Count(r) WHEN RS_BandIsNoData(r) THEN -1 ELSE RS_Count(r, 1) END AS n FROM t
----
logical:
Projection: CASE WHEN t.id = Int64(0) THEN __lifted_1 WHEN __lifted_2 THEN Int64(-1) ELSE __lifted_3 END AS n
  Evaluate: rs_count(t.r, Int64(1)) if CASE WHEN t.id = Int64(0) IS NOT TRUE THEN __lifted_2 IS NOT TRUE ELSE Boolean(false) END as __lifted_3
    Evaluate: rs_count(t.r) if t.id = Int64(0) IS TRUE as __lifted_1, rs_bandisnodata(t.r) if t.id = Int64(0) IS NOT TRUE as __lifted_2
      TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[CASE WHEN id@0 = 0 THEN __lifted_1@2 WHEN __lifted_2@3 THEN -1 ELSE __lifted_3@4 END as n]
  RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
    EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1, 1) if CASE WHEN (id@0 = 0) IS DISTINCT FROM true THEN __lifted_2@3 IS DISTINCT FROM true ELSE false END as __lifted_3]
      EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) if (id@0 = 0) IS NOT DISTINCT FROM true as __lifted_1, rs_bandisnodata(r@1) if (id@0 = 0) IS DISTINCT FROM true as __lifted_2]
        CoalescePartitionsExec
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# The cheap side of OR guards the other, wherever it stands.
plan
SELECT RS_Count(r) > 0 OR id = 1 AS wanted FROM t
----
logical:
Projection: t.id = Int64(1) OR __lifted_1 > Int64(0) AS wanted
  Evaluate: rs_count(t.r) if t.id = Int64(1) IS NOT TRUE as __lifted_1
    TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[id@0 = 1 OR __lifted_1@2 > 0 as wanted]
  RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
    EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) if (id@0 = 1) IS DISTINCT FROM true as __lifted_1]
      CoalescePartitionsExec
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A volatile condition is a column, computed once.
plan
SELECT CASE WHEN random() < 0.5 THEN RS_Count(r) END AS n FROM t
----
logical:
Projection: CASE WHEN __lifted_1 < Float64(0.5) THEN __lifted_2 END AS n
  Evaluate: rs_count(t.r) if __lifted_1 < Float64(0.5) IS TRUE as __lifted_2
    Projection: t.r, random() AS __lifted_1
      TableScan: t projection=[r]
physical:
ProjectionExec: expr=[CASE WHEN __lifted_1@1 < 0.5 THEN __lifted_2@2 END as n]
  RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
    EnsureLoadedExec: batches=gathered, calls=[rs_count(r@0) if (__lifted_1@1 < 0.5) IS NOT DISTINCT FROM true as __lifted_2]
      CoalescePartitionsExec
        ProjectionExec: expr=[r@0 as r, random() as __lifted_1]
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Filters run from cheap to costly, and the projection uses their columns.
plan
SELECT RS_Count(r) AS n FROM t WHERE RS_Count(r) > 0 AND RS_Width(RS_FromPath(path)) > 1 AND id < 2
----
logical:
Projection: __lifted_2 AS n
  Filter: __lifted_2 > Int64(0)
    Evaluate: rs_count(t.r) as __lifted_2
      Filter: rs_width(__lifted_1) > Int64(1)
        Evaluate: rs_frompath(t.path) as __lifted_1
          Filter: t.id < Int64(2)
            TableScan: t projection=[id, path, r]
physical:
FilterExec: n@0 > 0
  RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
    ProjectionExec: expr=[__lifted_2@4 as n]
      EnsureLoadedExec: batches=gathered, calls=[rs_count(r@2) as __lifted_2]
        CoalescePartitionsExec
          FilterExec: rs_width(__lifted_1@3) > 1
            EnsureLoadedExec: batches=plain, calls=[rs_frompath(path@1) as __lifted_1]
              FilterExec: id@0 < 2
                DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# FILTER guards the arguments of an aggregate.
plan
SELECT sum(RS_Count(r)) FILTER (WHERE id > 0) AS a, max(RS_SummaryStats(r, 'max')) AS b FROM t
----
logical:
Projection: sum(rs_count(t.r)) FILTER (WHERE t.id > Int64(0)) AS a, max(rs_summarystats(t.r,Utf8("max"))) AS b
  Aggregate: groupBy=[[]], aggr=[[sum(__lifted_1) FILTER (WHERE t.id > Int64(0)) AS sum(rs_count(t.r)) FILTER (WHERE t.id > Int64(0)), max(__lifted_2) AS max(rs_summarystats(t.r,Utf8("max")))]]
    Projection: t.id, __lifted_1, __lifted_2
      Evaluate: rs_count(t.r) if t.id > Int64(0) IS TRUE as __lifted_1, rs_summarystats(t.r, Utf8("max")) as __lifted_2
        TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[sum(rs_count(t.r)) FILTER (WHERE t.id > Int64(0))@0 as a, max(rs_summarystats(t.r,Utf8("max")))@1 as b]
  AggregateExec: mode=Final, gby=[], aggr=[sum(__lifted_1) FILTER (WHERE t.id > Int64(0)) as sum(rs_count(t.r)) FILTER (WHERE t.id > Int64(0)), max(__lifted_2) as max(rs_summarystats(t.r,Utf8("max")))]
    CoalescePartitionsExec
      AggregateExec: mode=Partial, gby=[], aggr=[sum(__lifted_1) FILTER (WHERE t.id > Int64(0)) as sum(rs_count(t.r)) FILTER (WHERE t.id > Int64(0)), max(__lifted_2) as max(rs_summarystats(t.r,Utf8("max")))]
        RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
          ProjectionExec: expr=[id@0 as id, __lifted_1@2 as __lifted_1, __lifted_2@3 as __lifted_2]
            EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) if (id@0 > 0) IS NOT DISTINCT FROM true as __lifted_1, rs_summarystats(r@1, max) as __lifted_2]
              CoalescePartitionsExec
                DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A call as the key of groups.
plan
SELECT RS_Count(r) AS n, count(*) FROM t GROUP BY 1
----
logical:
Projection: rs_count(t.r) AS n, count(Int64(1)) AS count(*)
  Aggregate: groupBy=[[__lifted_1 AS rs_count(t.r)]], aggr=[[count(Int64(1))]]
    Projection: __lifted_1
      Evaluate: rs_count(t.r) as __lifted_1
        TableScan: t projection=[r]
physical:
ProjectionExec: expr=[rs_count(t.r)@0 as n, count(Int64(1))@1 as count(*)]
  AggregateExec: mode=FinalPartitioned, gby=[rs_count(t.r)@0 as rs_count(t.r)], aggr=[count(Int64(1))]
    RepartitionExec: partitioning=Hash([rs_count(t.r)@0], 4), input_partitions=4
      AggregateExec: mode=Partial, gby=[__lifted_1@0 as rs_count(t.r)], aggr=[count(Int64(1))]
        RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
          ProjectionExec: expr=[__lifted_1@1 as __lifted_1]
            EnsureLoadedExec: batches=gathered, calls=[rs_count(r@0) as __lifted_1]
              CoalescePartitionsExec
                DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A call in a window.
plan
SELECT sum(RS_Count(r)) OVER (ORDER BY id) AS n FROM t
----
logical:
Projection: sum(rs_count(t.r)) ORDER BY [t.id ASC NULLS LAST] RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW AS n
  Projection: t.id, t.r, sum(rs_count(t.r)) ORDER BY [t.id ASC NULLS LAST] RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    WindowAggr: windowExpr=[[sum(__lifted_1) ORDER BY [t.id ASC NULLS LAST] RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW AS sum(rs_count(t.r)) ORDER BY [t.id ASC NULLS LAST] RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW]]
      Evaluate: rs_count(t.r) as __lifted_1
        TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[sum(rs_count(t.r)) ORDER BY [t.id ASC NULLS LAST] RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW@3 as n]
  BoundedWindowAggExec: wdw=[sum(rs_count(t.r)) ORDER BY [t.id ASC NULLS LAST] RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW: Field { "sum(rs_count(t.r)) ORDER BY [t.id ASC NULLS LAST] RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW": nullable Int64 }, frame: RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW], mode=[Sorted]
    EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) as __lifted_1]
      SortExec: expr=[id@0 ASC NULLS LAST], preserve_partitioning=[false]
        CoalescePartitionsExec
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A call as the key of a sort.
plan
SELECT id FROM t ORDER BY RS_Count(r)
----
logical:
Projection: t.id
  Projection: t.id, t.r
    Sort: __lifted_1 ASC NULLS LAST
      Evaluate: rs_count(t.r) as __lifted_1
        TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[id@0 as id]
  SortExec: expr=[__lifted_1@2 ASC NULLS LAST], preserve_partitioning=[false]
    EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) as __lifted_1]
      CoalescePartitionsExec
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A call in a scalar subquery, and one as an argument.
plan
SELECT RS_Count(r, (SELECT min(RS_Count(r)) FROM t)) AS n FROM t
----
logical:
Projection: __lifted_1 AS n
  Evaluate: rs_count(t.r, (<subquery>)) as __lifted_1
    Subquery:
      Aggregate: groupBy=[[]], aggr=[[min(__lifted_2) AS min(rs_count(t.r))]]
        Projection: __lifted_2
          Evaluate: rs_count(t.r) as __lifted_2
            TableScan: t projection=[r]
    TableScan: t projection=[r]
physical:
ScalarSubqueryExec: subqueries=1
  ProjectionExec: expr=[__lifted_1@1 as n]
    EnsureLoadedExec: batches=gathered, calls=[rs_count(r@0, scalar_subquery(<pending>)) as __lifted_1]
      CoalescePartitionsExec
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
  AggregateExec: mode=Final, gby=[], aggr=[min(__lifted_2) as min(rs_count(t.r))]
    CoalescePartitionsExec
      AggregateExec: mode=Partial, gby=[], aggr=[min(__lifted_2) as min(rs_count(t.r))]
        RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
          ProjectionExec: expr=[__lifted_2@1 as __lifted_2]
            EnsureLoadedExec: batches=gathered, calls=[rs_count(r@0) as __lifted_2]
              CoalescePartitionsExec
                DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# VALUES with calls becomes a projection.
plan
VALUES (1, RS_Count(RS_FromPath('{tmp}/a.tif'))), (2, 0)
----
logical:
Projection: CASE WHEN __cells_0 IS NOT NULL THEN __cells_0 ELSE Int64(0) END AS column1, __cells_1 AS column2
  Unnest: lists[__cells_0|depth=1, __cells_1|depth=1] structs[]
    Projection: make_array(Int64(1), Int64(2)) AS __cells_0, make_array(__lifted_2, Int64(0)) AS __cells_1
      Evaluate: rs_count(__lifted_1) as __lifted_2
        Evaluate: rs_frompath(Utf8("{tmp}/a.tif")) as __lifted_1
          EmptyRelation: rows=1
physical:
ProjectionExec: expr=[CASE WHEN __cells_0@0 IS NOT NULL THEN __cells_0@0 ELSE 0 END as column1, __cells_1@1 as column2]
  UnnestExec
    ProjectionExec: expr=[make_array(1, 2) as __cells_0, make_array(__lifted_2@1, 0) as __cells_1]
      RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
        EnsureLoadedExec: batches=gathered, calls=[rs_count(__lifted_1@0) as __lifted_2]
          EnsureLoadedExec: batches=plain, calls=[rs_frompath({tmp}/a.tif) as __lifted_1]
            PlaceholderRowExec

# Reads wait until after a limit.
plan
SELECT id, RS_Count(r) AS n FROM t ORDER BY id LIMIT 1
----
logical:
Projection: t.id, __lifted_1 AS n
  Evaluate: rs_count(__carried_1) as __lifted_1
    Sort: t.id ASC NULLS LAST, fetch=1
      Projection: t.id, t.r AS __carried_1
        TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[id@0 as id, __lifted_1@2 as n]
  EnsureLoadedExec: batches=gathered, calls=[rs_count(__carried_1@1) as __lifted_1]
    SortPreservingMergeExec: [id@0 ASC NULLS LAST], fetch=1
      ProjectionExec: expr=[id@0 as id, r@1 as __carried_1]
        SortExec: TopK(fetch=1), expr=[id@0 ASC NULLS LAST], preserve_partitioning=[true]
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# They pass an alias and a projection on the way.
plan
SELECT n + 1 AS m FROM (SELECT id, RS_Count(r) AS n FROM t) counted ORDER BY id LIMIT 1
----
logical:
Projection: __lifted_1 + Int64(1) AS m
  Evaluate: rs_count(__carried_4) as __lifted_1
    Projection: __carried_3 AS __carried_4, counted.id
      Sort: counted.id ASC NULLS LAST, fetch=1
        Projection: __carried_2 AS __carried_3, counted.id
          Projection: counted.id, counted.__carried_1 AS __carried_2
            SubqueryAlias: counted
              Projection: t.id, t.r AS __carried_1
                TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[__lifted_1@2 + 1 as m]
  EnsureLoadedExec: batches=gathered, calls=[rs_count(__carried_4@0) as __lifted_1]
    ProjectionExec: expr=[__carried_3@0 as __carried_4, id@1 as id]
      SortPreservingMergeExec: [id@1 ASC NULLS LAST], fetch=1
        ProjectionExec: expr=[r@1 as __carried_3, id@0 as id]
          SortExec: TopK(fetch=1), expr=[id@0 ASC NULLS LAST], preserve_partitioning=[true]
            DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A sort holds references, and the load comes after it.
plan
SELECT id, RS_EnsureLoaded(r) AS l FROM t ORDER BY id
----
logical:
Projection: t.id, __lifted_1 AS l
  Evaluate: rs_ensureloaded(l) as __lifted_1
    Sort: t.id ASC NULLS LAST
      Projection: t.id, t.r AS l
        TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[id@0 as id, __lifted_1@2 as l]
  EnsureLoadedExec: batches=sliced, calls=[rs_ensureloaded(l@1) as __lifted_1]
    SortPreservingMergeExec: [id@0 ASC NULLS LAST]
      ProjectionExec: expr=[id@0 as id, r@1 as l]
        SortExec: expr=[id@0 ASC NULLS LAST], preserve_partitioning=[true]
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Unless the sort asks whether the band is loaded.
plan
SELECT RS_EnsureLoaded(r) AS l FROM t ORDER BY RS_BandPath(l)
----
logical:
Sort: rs_bandpath(l) ASC NULLS LAST
  Projection: __lifted_1 AS l
    Evaluate: rs_ensureloaded(t.r) as __lifted_1
      TableScan: t projection=[r]
physical:
BulkExec: Restrain
  SortPreservingMergeExec: [rs_bandpath(l@0) ASC NULLS LAST]
    BulkExec: Restore(8192)
      BulkExec: Restrain
        SortExec: expr=[rs_bandpath(l@0) ASC NULLS LAST], preserve_partitioning=[true]
          BulkExec: Restore(8192)
            ProjectionExec: expr=[__lifted_1@1 as l]
              EnsureLoadedExec: batches=sliced, calls=[rs_ensureloaded(r@0) as __lifted_1]
                DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A join holds references too.
plan
SELECT l FROM (SELECT id, RS_EnsureLoaded(r) AS l FROM t) JOIN zones ON id = zone
----
logical:
Projection: __lifted_1 AS l
  Evaluate: rs_ensureloaded(__carried_1) as __lifted_1
    Projection: t.id, l AS __carried_1, zones.zone
      Inner Join: t.id = zones.zone
        Projection: t.id, t.r AS l
          TableScan: t projection=[id, r]
        TableScan: zones projection=[zone]
physical:
ProjectionExec: expr=[__lifted_1@3 as l]
  EnsureLoadedExec: batches=sliced, calls=[rs_ensureloaded(__carried_1@1) as __lifted_1]
    ProjectionExec: expr=[id@1 as id, l@2 as __carried_1, zone@0 as zone]
      CooperativeExec
        HashJoinExec: mode=CollectLeft, join_type=Inner, on=[(zone@0, id@0)]
          CoalescePartitionsExec
            DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
          BulkExec: Pack
            ProjectionExec: expr=[id@0 as id, r@1 as l]
              DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A predicate on pixels stays above a join that drops rows.
plan
SELECT id FROM t JOIN zones ON id = zone WHERE RS_Count(r) > 0
----
logical:
Projection: t.id
  Projection: t.id, t.r
    Filter: __lifted_1 > Int64(0)
      Evaluate: rs_count(t.r) as __lifted_1
        Projection: t.id, t.r
          Inner Join: t.id = zones.zone
            TableScan: t projection=[id, r]
            TableScan: zones projection=[zone]
physical:
FilterExec: __lifted_1@2 > 0, projection=[id@0]
  RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
    EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) as __lifted_1]
      CoalescePartitionsExec
        CooperativeExec
          HashJoinExec: mode=CollectLeft, join_type=Inner, on=[(zone@0, id@0)], projection=[id@1, r@2]
            CoalescePartitionsExec
              DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
            BulkExec: Pack
              DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A call in a join's key is made once for each row of its side.
plan
SELECT id FROM t JOIN zones ON RS_Count(r) = zone
----
logical:
Projection: t.id
  Projection: t.id, t.r, zones.zone
    Inner Join: __lifted_1 = zones.zone
      Evaluate: rs_count(t.r) as __lifted_1
        TableScan: t projection=[id, r]
      TableScan: zones projection=[zone]
physical:
CooperativeExec
  HashJoinExec: mode=CollectLeft, join_type=Inner, on=[(__lifted_1@2, zone@0)], projection=[id@0]
    BulkExec: Pack
      EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) as __lifted_1]
        CoalescePartitionsExec
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A call on both sides of an inner join filters its pairs.
plan
SELECT id, zone FROM t JOIN zones ON RS_ZonalStats(r, g, 'count') > 0
----
logical:
Projection: t.id, zones.zone
  Projection: t.id, t.r, zones.zone, zones.g
    Filter: __lifted_1 > Float64(0)
      Evaluate: rs_zonalstats(t.r, zones.g, Utf8("count")) as __lifted_1
        Cross Join:
          TableScan: t projection=[id, r]
          TableScan: zones projection=[zone, g]
physical:
FilterExec: __lifted_1@4 > 0, projection=[id@0, zone@2]
  RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
    EnsureLoadedExec: batches=gathered, calls=[rs_zonalstats(r@1, g@3, count) as __lifted_1]
      CoalescePartitionsExec
        ProjectionExec: expr=[id@2 as id, r@3 as r, zone@0 as zone, g@1 as g]
          CooperativeExec
            CrossJoinExec
              CoalescePartitionsExec
                DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
              BulkExec: Pack
                DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# In an outer join it is evaluated in place, behind the cheap conditions.
plan
SELECT id, zone FROM t LEFT JOIN zones ON id < zone AND RS_ZonalStats(r, g, 'count') > 0
----
logical:
Projection: t.id, zones.zone
  Left Join:  Filter: t.id < zones.zone AND CASE WHEN t.id < zones.zone THEN rs_zonalstats(t.r, zones.g, Utf8("count")) > Float64(0) END
    TableScan: t projection=[id, r]
    TableScan: zones projection=[zone, g]
physical:
NestedLoopJoinExec: join_type=Right, filter=id@0 < zone@2 AND CASE WHEN id@0 < zone@2 THEN rs_zonalstats(r@1, g@3, count) > 0 END, projection=[id@2, zone@0]
  CoalescePartitionsExec
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
  BulkExec: Pack
    PacedExec
      DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A nested loop takes its input in turns.
plan
SELECT zone, site FROM zones JOIN sites ON zone < site
----
logical:
Inner Join:  Filter: zones.zone < sites.site
  TableScan: zones projection=[zone]
  TableScan: sites projection=[site]
physical:
NestedLoopJoinExec: join_type=Inner, filter=zone@0 < site@1
  CoalescePartitionsExec
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
  PacedExec
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A spatial join indexes the smaller side, and keeps the other conditions.
plan
SELECT zone, site FROM sites JOIN zones ON ST_Contains(g, p) AND zone < site
----
logical:
Projection: zones.zone, sites.site
  Inner Join:  Filter: zones.zone < sites.site AND st_contains(zones.g, sites.p)
    TableScan: sites projection=[site, p]
    TableScan: zones projection=[zone, g]
physical:
SpatialJoinExec: join_type=Inner, on=st_contains(g@3, p@1), indexed=right, filter=zone@2 < site@0
  DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
  CoalescePartitionsExec
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A join within a distance.
plan
SELECT zone, site FROM zones LEFT JOIN sites ON ST_DWithin(g, p, 2)
----
logical:
Projection: zones.zone, sites.site
  Left Join:  Filter: st_dwithin(zones.g, sites.p, Int64(2))
    TableScan: zones projection=[zone, g]
    TableScan: sites projection=[site, p]
physical:
SpatialJoinExec: join_type=Left, on=st_dwithin(g@0, p@1, 2), indexed=left, filter=st_dwithin(g@0, p@1, 2)
  CoalescePartitionsExec
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
  DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Rasters are always the indexed side, and statistics follow the join.
plan
SELECT zone, RS_ZonalStats(r, g, 'mean') AS mean FROM zones JOIN t ON RS_Intersects(g, r)
----
logical:
Projection: zones.zone, __lifted_1 AS mean
  Evaluate: rs_zonalstats(t.r, zones.g, Utf8("mean")) as __lifted_1
    Inner Join:  Filter: rs_intersects(zones.g, t.r)
      TableScan: zones projection=[zone, g]
      TableScan: t projection=[r]
physical:
ProjectionExec: expr=[zone@0 as zone, __lifted_1@3 as mean]
  EnsureLoadedExec: batches=gathered, calls=[rs_zonalstats(r@2, g@1, mean) as __lifted_1]
    CoalescePartitionsExec
      SpatialJoinExec: join_type=Inner, on=rs_intersects(g@0, r@1), indexed=right
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
        BulkExec: Pack
          CoalescePartitionsExec
            DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Pixels under unnest are listed in parts.
plan
SELECT id, unnest(RS_PixelAsCentroids(r, 1)) AS p FROM t
----
logical:
Projection: t.id, __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)),depth=1) AS UNNEST(rs_pixelascentroids(t.r,Int64(1))) AS p
  Unnest: lists[__unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)))|depth=1] structs[]
    Projection: t.id, __lifted_1 AS __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)))
      Evaluate: rs_pixelascentroids(__listed_raster, __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1))), __listed_part) as __lifted_1
        Unnest: lists[__listed_part|depth=1] structs[]
          Projection: t.id, __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1))), __listed_raster, rs_parts(__listed_raster) AS __listed_part
            Projection: t.id, Int64(1) AS __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1))), t.r AS __listed_raster
              TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[id@0 as id, __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)),depth=1)@1 as p]
  UnnestExec
    ProjectionExec: expr=[id@0 as id, __lifted_1@4 as __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)))]
      EnsureLoadedExec: batches=sliced, calls=[rs_pixelascentroids(__listed_raster@2, __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)))@1, __listed_part@3) as __lifted_1]
        UnnestExec
          BulkExec: Pack
            ProjectionExec: expr=[id@0 as id, 1 as __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1))), r@1 as __listed_raster, rs_parts(r@1) as __listed_part]
              DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Lists that are zipped stay whole.
plan
SELECT unnest(RS_PixelAsCentroids(r, 1)) AS p, unnest([1, 2]) AS n FROM t
----
logical:
Projection: __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)),depth=1) AS UNNEST(rs_pixelascentroids(t.r,Int64(1))) AS p, __unnest_placeholder(make_array(Int64(1),Int64(2)),depth=1) AS UNNEST(make_array(Int64(1),Int64(2))) AS n
  Unnest: lists[__unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)))|depth=1, __unnest_placeholder(make_array(Int64(1),Int64(2)))|depth=1] structs[]
    Projection: __lifted_1 AS __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1))), List([1, 2]) AS __unnest_placeholder(make_array(Int64(1),Int64(2)))
      Evaluate: rs_pixelascentroids(t.r, Int64(1)) as __lifted_1
        TableScan: t projection=[r]
physical:
ProjectionExec: expr=[__unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)),depth=1)@0 as p, __unnest_placeholder(make_array(Int64(1),Int64(2)),depth=1)@1 as n]
  UnnestExec
    ProjectionExec: expr=[__lifted_1@1 as __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1))), [1, 2] as __unnest_placeholder(make_array(Int64(1),Int64(2)))]
      EnsureLoadedExec: batches=sliced, calls=[rs_pixelascentroids(r@0, 1) as __lifted_1]
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A write is kept though nothing uses its column.
plan
SELECT count(*) FROM (SELECT RS_Write(r, path) FROM t)
----
logical:
Projection: count(Int64(1)) AS count(*)
  Filter: Boolean(true)
    Aggregate: groupBy=[[]], aggr=[[count(Int64(1))]]
      Projection:
        Projection: __lifted_1 AS rs_write(t.r,t.path)
          Evaluate: rs_write(t.r, t.path) as __lifted_1
            TableScan: t projection=[path, r]
physical:
ProjectionExec: expr=[count(Int64(1))@0 as count(*)]
  AggregateExec: mode=Final, gby=[], aggr=[count(Int64(1))]
    CoalescePartitionsExec
      AggregateExec: mode=Partial, gby=[], aggr=[count(Int64(1))]
        ProjectionExec: expr=[]
          EnsureLoadedExec: batches=plain, calls=[rs_write(r@1, path@0) as __lifted_1]
            DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Two writes stay two, and the copies that coalesce makes of one stay one.
plan
SELECT coalesce(RS_Write(r, path), 'none') AS a, RS_Write(r, path) AS b FROM t
----
logical:
Projection: CASE WHEN __lifted_1 IS NOT NULL THEN __lifted_1 ELSE Utf8("none") END AS a, __lifted_2 AS b
  Evaluate: rs_write(t.r, t.path) as __lifted_1, rs_write(t.r, t.path) as __lifted_2
    TableScan: t projection=[path, r]
physical:
ProjectionExec: expr=[CASE WHEN __lifted_1@2 IS NOT NULL THEN __lifted_1@2 ELSE none END as a, __lifted_2@3 as b]
  EnsureLoadedExec: batches=plain, calls=[rs_write(r@1, path@0) as __lifted_1, rs_write(r@1, path@0) as __lifted_2]
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A query that writes and is read twice is one table.
plan
WITH w AS (SELECT RS_Write(r, path) AS file FROM t) SELECT * FROM w UNION ALL SELECT * FROM w
----
logical:
Union
  TableScan: w projection=[file]
  TableScan: w projection=[file]
physical:
UnionExec
  StreamingTableExec: partition_sizes=1, projection=[file]
  StreamingTableExec: partition_sizes=1, projection=[file]

# A scalar subquery that writes is a call, and guarded.
plan
SELECT CASE WHEN zone > 9 THEN (SELECT max(RS_Write(r, path)) FROM t) END AS file FROM zones
----
logical:
Projection: CASE WHEN zones.zone > Int64(9) THEN __lifted_1 END AS file
  Evaluate: subquery() if zones.zone > Int64(9) IS TRUE as __lifted_1
    TableScan: zones projection=[zone]
physical:
ProjectionExec: expr=[CASE WHEN zone@0 > 9 THEN __lifted_1@1 END as file]
  EnsureLoadedExec: batches=plain, calls=[subquery() if (zone@0 > 9) IS NOT DISTINCT FROM true as __lifted_1]
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A change in place is not planned further, for that would carry it out.
plan
DELETE FROM t WHERE RS_Count(r) = 0
----
logical:
Dml: op=[Delete] table=[t]
  Filter: rs_count(t.r) = Int64(0)
    TableScan: t projection=[id, path, r]

# Constants take the type of a Float32 or a time that they are compared with.
plan
SELECT site FROM sites WHERE depth = 0.1 OR seen < '1500-01-01'
----
logical:
Projection: sites.site
  Filter: sites.depth = Float32(0.1) OR sites.seen < TimestampSecond(-14831769600, None)
    TableScan: sites projection=[site, depth, seen]
physical:
FilterExec: depth@1 = 0.1 OR seen@2 < -14831769600, projection=[site@0]
  DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Calls of a table function are told apart.
plan
SELECT (SELECT max(value) FROM range(2)) AS a, (SELECT max(value) FROM range(3)) AS b
----
logical:
Projection: (<subquery>) AS a, (<subquery>) AS b
  Subquery:
    Aggregate: groupBy=[[]], aggr=[[max(range().value)]]
      SubqueryAlias: range()
        TableScan: range()#hash projection=[value]
  Subquery:
    Aggregate: groupBy=[[]], aggr=[[max(range().value)]]
      SubqueryAlias: range()
        TableScan: range()#hash projection=[value]
  EmptyRelation: rows=1
physical:
ScalarSubqueryExec: subqueries=2
  ProjectionExec: expr=[scalar_subquery(<pending>) as a, scalar_subquery(<pending>) as b]
    PlaceholderRowExec
  AggregateExec: mode=Final, gby=[], aggr=[max(range().value)]
    CoalescePartitionsExec
      AggregateExec: mode=Partial, gby=[], aggr=[max(range().value)]
        RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
          LazyMemoryExec: partitions=1, batch_generators=[range: start=0, end=2, batch_size=8192]
  AggregateExec: mode=Final, gby=[], aggr=[max(range().value)]
    CoalescePartitionsExec
      AggregateExec: mode=Partial, gby=[], aggr=[max(range().value)]
        RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
          LazyMemoryExec: partitions=1, batch_generators=[range: start=0, end=3, batch_size=8192]

# Loaded rasters pass a filter without being glued together, and their table is cut to the budget.
plan
SELECT r FROM held WHERE id > 0
----
logical:
Projection: held.r
  Filter: held.id > Int64(0)
    TableScan: held projection=[id, r]
physical:
BulkExec: Restrain
  FilterExec: id@0 > 0, projection=[r@1]
    BulkExec: Restore(8192)
      BulkExec: Cut
        DataSourceExec: partitions=1, partition_sizes=[2]

# So do those that a call has loaded, through a join.
plan
SELECT * FROM (SELECT id, RS_SetValue(r, 1, 1, 0) AS r FROM t) JOIN zones ON id = zone
----
logical:
Inner Join: t.id = zones.zone
  Projection: t.id, __lifted_2 AS r
    Evaluate: rs_setvalue(__lifted_1, Int64(1), Int64(1), Int64(0)) as __lifted_2
      Evaluate: rs_ensureloaded(t.r) as __lifted_1
        TableScan: t projection=[id, r]
  TableScan: zones projection=[zone, g]
physical:
CooperativeExec
  BulkExec: Restrain
    HashJoinExec: mode=CollectLeft, join_type=Inner, on=[(id@0, zone@0)]
      BulkExec: Restore(8192)
        BulkExec: Pack
          CoalescePartitionsExec
            ProjectionExec: expr=[id@0 as id, __lifted_2@3 as r]
              EnsureLoadedExec: batches=sliced, calls=[rs_setvalue(__lifted_1@2, 1, 1, 0) as __lifted_2]
                EnsureLoadedExec: batches=sliced, calls=[rs_ensureloaded(r@1) as __lifted_1]
                  DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
      BulkExec: Restore(8192)
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A table of ours is asked for only the columns that are used.
plan
SELECT path FROM read_raster('{testdata}/values/*.tif') LIMIT 2
----
logical:
SubqueryAlias: read_raster()
  SubqueryAlias: files
    Limit: skip=0, fetch=2
      TableScan: files#hash projection=[path], fetch=2
physical:
GlobalLimitExec: skip=0, fetch=2
  ScanExec: location={testdata}/values/*.tif, parts=1, limit=2

# A file's loaded rasters are counted.
plan
SELECT r FROM '{tmp}/held.parquet'
----
logical:
TableScan: {tmp}/held.parquet projection=[r]
physical:
BulkExec: Count
  DataSourceExec: file_groups={1 group: [[{tmp}/held.parquet]]}, projection=[r], file_type=parquet

# Without the rules that only save work.
statement
SET sedona.optimize = false

# Constants are opened as the query runs.
plan
SELECT id * RS_Width(RS_FromPath('{testdata}/derived/dem.tif')) AS n FROM t
----
logical:
Projection: t.id * rs_width(__lifted_1) AS n
  Evaluate: rs_frompath(Utf8("{testdata}/derived/dem.tif")) as __lifted_1
    TableScan: t projection=[id]
physical:
ProjectionExec: expr=[id@0 * rs_width(__lifted_1@1) as n]
  EnsureLoadedExec: batches=plain, calls=[rs_frompath({testdata}/derived/dem.tif) as __lifted_1]
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Reads stay beneath a limit, though DataFusion may still move the sort.
plan
SELECT id, RS_Count(r) AS n FROM t ORDER BY id LIMIT 1
----
logical:
Sort: t.id ASC NULLS LAST, fetch=1
  Projection: t.id, __lifted_1 AS n
    Evaluate: rs_count(t.r) as __lifted_1
      TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[id@0 as id, __lifted_1@2 as n]
  EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) as __lifted_1]
    SortExec: TopK(fetch=1), expr=[id@0 ASC NULLS LAST], preserve_partitioning=[false]
      CoalescePartitionsExec
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Writes do not, for that would write other files.
plan
SELECT id, RS_Write(r, path) AS file FROM t ORDER BY id LIMIT 1
----
logical:
Projection: t.id, __lifted_1 AS file
  Evaluate: rs_write(__carried_1, __carried_2) as __lifted_1
    Sort: t.id ASC NULLS LAST, fetch=1
      Projection: t.id, t.r AS __carried_1, t.path AS __carried_2
        TableScan: t projection=[id, path, r]
physical:
ProjectionExec: expr=[id@0 as id, __lifted_1@3 as file]
  EnsureLoadedExec: batches=plain, calls=[rs_write(__carried_1@1, __carried_2@2) as __lifted_1]
    SortPreservingMergeExec: [id@0 ASC NULLS LAST], fetch=1
      ProjectionExec: expr=[id@0 as id, r@2 as __carried_1, path@1 as __carried_2]
        SortExec: TopK(fetch=1), expr=[id@0 ASC NULLS LAST], preserve_partitioning=[true]
          DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A predicate on pixels goes beneath a join.
plan
SELECT id FROM t JOIN zones ON id = zone WHERE RS_Count(r) > 0
----
logical:
Projection: t.id
  Inner Join: t.id = zones.zone
    Projection: t.id
      Projection: t.id, t.r
        Filter: __lifted_1 > Int64(0)
          Evaluate: rs_count(t.r) as __lifted_1
            TableScan: t projection=[id, r]
    TableScan: zones projection=[zone]
physical:
CooperativeExec
  HashJoinExec: mode=CollectLeft, join_type=Inner, on=[(id@0, zone@0)], projection=[id@0]
    CoalescePartitionsExec
      FilterExec: __lifted_1@2 > 0, projection=[id@0]
        RepartitionExec: partitioning=RoundRobinBatch(4), input_partitions=1
          EnsureLoadedExec: batches=gathered, calls=[rs_count(r@1) as __lifted_1]
            CoalescePartitionsExec
              DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# Every pair is tested.
plan
SELECT zone, site FROM sites JOIN zones ON ST_Contains(g, p)
----
logical:
Projection: zones.zone, sites.site
  Inner Join:  Filter: st_contains(zones.g, sites.p)
    TableScan: sites projection=[site, p]
    TableScan: zones projection=[zone, g]
physical:
NestedLoopJoinExec: join_type=Inner, filter=st_contains(g@1, p@0), projection=[zone@2, site@0]
  CoalescePartitionsExec
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
  PacedExec
    DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]

# A list of pixels is whole.
plan
SELECT id, unnest(RS_PixelAsCentroids(r, 1)) AS p FROM t
----
logical:
Projection: t.id, __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)),depth=1) AS UNNEST(rs_pixelascentroids(t.r,Int64(1))) AS p
  Unnest: lists[__unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)))|depth=1] structs[]
    Projection: t.id, __lifted_1 AS __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)))
      Evaluate: rs_pixelascentroids(t.r, Int64(1)) as __lifted_1
        TableScan: t projection=[id, r]
physical:
ProjectionExec: expr=[id@0 as id, __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)),depth=1)@1 as p]
  UnnestExec
    ProjectionExec: expr=[id@0 as id, __lifted_1@2 as __unnest_placeholder(rs_pixelascentroids(t.r,Int64(1)))]
      EnsureLoadedExec: batches=sliced, calls=[rs_pixelascentroids(r@1, 1) as __lifted_1]
        DataSourceExec: partitions=4, partition_sizes=[1, 0, 0, 0]
