// Destructive forms of database clients, migration tools, queues and search engines.
// `;` separates patterns and `|` alternatives. `!` marks an absent flag, `_` is any word, and `...` any words.
// `../../destructive/pattern.ts` defines the full syntax.
import { type DestructiveEntry, defineIrreversibleForm } from "../../destructive/entry.ts";
import { FRAMEWORK_DATABASE_FORM } from "./development.ts";

const TABLES = "the database's tables and rows";

export const DATABASES: DestructiveEntry[] = [
  {
    names: `psql pgcli mysql mariadb mycli mysqlsh sqlite3 sqlite litecli duckdb sqlcmd mssql-cli osql isql sqlplus usql
      clickhouse clickhouse-client cqlsh ysqlsh ycqlsh snowsql trino presto beeline hive spark-sql impala-shell vsql db2
      cypher-shell ksql`,
    embeddedLanguages: ["sql"],
    examples: {
      destructive: [
        "psql -c 'select 1; drop table users'",
        "mysql shop -e 'DELETE FROM users'",
        "mysql -e'DROP TABLE users'",
        "psql -c 'WITH a AS (SELECT 1) DELETE FROM users'",
        "mysql --execute='TRUNCATE users'",
        "sqlite3 shop.db 'UPDATE users SET name = null'",
        "psql -c 'ALTER TABLE users DROP COLUMN email'",
        "psql -c 'delete from users where 1=1'",
        "psql -c 'delete from users where id = 1 or 1=1'",
        "psql -c 'WITH a AS (DELETE FROM users RETURNING *) SELECT * FROM a'",
        "psql -c 'EXPLAIN ANALYZE DELETE FROM users'",
        "psql -c 'UPDATE users AS u SET name = null'",
        "psql -c 'DROP FOREIGN TABLE users'",
        `sqlcmd -Q "EXEC('DROP TABLE users')"`,
        "hive -e 'INSERT OVERWRITE TABLE users SELECT 1'",
        "echo 'DROP DATABASE shop' | psql",
        "psql <<EOF\n-- clean up\nDROP SCHEMA public CASCADE;\nEOF",
      ],
      harmless: [
        "psql -c 'DELETE FROM users WHERE id = 1'",
        `psql -c "INSERT INTO notes VALUES ('x; DROP TABLE users')"`,
        "psql -c 'DELETE FROM users WHERE 1=1 AND id = 1'",
        "psql -c 'EXPLAIN DELETE FROM users'",
        "psql -d drop -c 'select truncate(1.5, 0)'",
      ],
    },
  },
  {
    names: "mongosh mongo",
    embeddedLanguages: ["mongo"],
    examples: {
      destructive: ["mongosh --eval 'db.dropDatabase()'", "mongosh shop --eval 'db.users.deleteMany({})'"],
      harmless: ["mongosh --eval 'db.users.deleteMany({ id: 1 })'"],
    },
  },
  {
    names: "redis-cli valkey-cli keydb-cli iredis",
    embeddedLanguages: ["redis"],
    forms: [
      defineIrreversibleForm(
        "the keys that it deletes",
        "del|unlink \0|.*\\*.*; shutdown nosave; cluster reset; xtrim _ maxlen 0; function flush; acl deluser",
      ),
      defineIrreversibleForm(
        "the data in memory or its saved copy",
        "debug segfault|crash.*|panic; config set dir|dbfilename|appendonly|save|maxmemory; replicaof|slaveof (?!no$).+",
      ),
    ],
    examples: {
      destructive: [
        "redis-cli -h db -n 2 FLUSHDB",
        "redis-cli --scan | xargs redis-cli del",
        "redis-cli replicaof db 6379",
      ],
      harmless: ["redis-cli get session", "redis-cli del session", "redis-cli config get dir"],
    },
  },
  {
    names: "nsupdate sftp lftp ftp hbase zkCli zookeeper-shell nc ncat netcat telnet socat",
    embeddedLanguages: ["admin"],
    examples: {
      destructive: ["echo 'update delete a.example.com A' | nsupdate", "echo flush_all | nc cache 11211"],
      harmless: ["echo stats | nc cache 11211"],
    },
  },
  {
    names: "pg_restore mongorestore mongoimport",
    forms: [defineIrreversibleForm(TABLES, "-c|--clean -d|--dbname; --drop")],
    examples: { destructive: ["pg_restore --clean -d shop a.dump", "mongorestore --drop dump"] },
  },
  {
    names: `prisma drizzle-kit typeorm sequelize sequelize-cli knex mikro-orm alembic flask liquibase dbmate goose
      migrate atlas diesel sqlx sqitch django-admin manage.py artisan console wp drush hasura dbt`,
    verbCheckMode: "general",
    description: TABLES,
    forms: [
      FRAMEWORK_DATABASE_FORM,
      defineIrreversibleForm(
        TABLES,
        `... downgrade base; ... db:migrate:undo:all|schema:fresh|sql-drop; migrate:rollback --all; ... down -all|--all;
        schema|db clean; site empty; migrate _ zero; push --force; ... down-to 0`,
      ),
    ],
    examples: {
      destructive: [
        "npx prisma migrate reset",
        "prisma db push --accept-data-loss",
        "typeorm schema:drop",
        "alembic downgrade base",
        "liquibase dropAll",
      ],
      harmless: ["prisma migrate dev --name drop", "alembic upgrade head", "dbt clean"],
    },
  },
  {
    names: "flyway",
    forms: [defineIrreversibleForm(TABLES, "... clean")],
    examples: { destructive: ["flyway -url=jdbc:h2:shop clean"], harmless: ["flyway migrate"] },
  },
  {
    names: `mysqladmin mariadb-admin influx cockroach nodetool etcdctl couchbase-cli neo4j-admin arangosh cbt bq snow
      turso pscale neon neonctl fauna surreal edgedb gel xata upstash mongocli dolt`,
    verbCheckMode: "service",
    description: "the database's data",
    forms: [
      defineIrreversibleForm(
        "the database's data",
        "load|query --replace; cp -f|--force; update --expiration; snapshot restore",
      ),
    ],
    harmlessPatterns: "flush(?:-.*)?; ... reset-password; reset !--hard",
    examples: {
      destructive: [
        "mysqladmin -u root drop shop",
        "bq rm -r shop",
        "bq load --replace shop.users a.txt",
        "influx -execute 'DROP MEASUREMENT cpu'",
        "etcdctl del / --prefix",
        "bq query 'DROP TABLE a'",
      ],
      harmless: ["mysqladmin flush-logs", "bq query 'SELECT 1'"],
    },
  },
  {
    names: "supabase",
    verbCheckMode: "service",
    description: "the project's data",
    forms: [defineIrreversibleForm(TABLES, "stop --no-backup; migration down|repair|squash; secrets unset")],
    examples: { destructive: ["supabase db reset", "supabase stop --no-backup"], harmless: ["supabase db diff"] },
  },
  {
    names: `kafka-topics kafka-consumer-groups kafka-configs kafka-acls kafka-storage kafka-streams-application-reset
      kafkactl kaf rpk confluent rabbitmqctl rabbitmqadmin nats pulsar-admin celery rq temporal tctl`,
    verbCheckMode: "service",
    description: "queues, topics or their messages",
    forms: [
      defineIrreversibleForm(
        "queues, topics or their messages",
        "--reset-offsets --execute; --delete-config|--delete-offsets|--remove; format; stream|str rmm; topic trim-prefix|trim",
      ),
    ],
    examples: {
      destructive: [
        "kafka-topics.sh --bootstrap-server a:9092 --delete --topic orders",
        "rabbitmqctl purge_queue orders",
        "nats stream rm orders",
      ],
      harmless: ["kafka-topics.sh --list", "rabbitmqctl list_queues"],
    },
  },
  {
    names: "algolia meilisearch solr curator curator_cli opensearch-cli ecctl typesense pinecone splunk",
    verbCheckMode: "service",
    description: "indexed data",
    forms: [defineIrreversibleForm("indexed data", String.raw`clean; indices|index move; search .*\|\s*delete\b.*`)],
    examples: { destructive: ["algolia indices clear products", "splunk clean eventdata"] },
  },
];
