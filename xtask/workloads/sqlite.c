/* Fills an in-memory SQLite database, then queries, changes and checks it. */
#include "sqlite3.h"
#include "workload.h"

enum { CUSTOMERS = 2000, ORDERS = 55000 };

static sqlite3 *db;

static int mix_row(void *unused, int count, char **values, char **names) {
    (void)unused, (void)names;
    for (int i = 0; i < count; i++)
        mix_bytes(values[i], values[i] ? strlen(values[i]) : 0);
    return 0;
}

static void run(const char *sql) {
    if (sqlite3_exec(db, sql, mix_row, NULL, NULL) != SQLITE_OK)
        fail(sqlite3_errmsg(db), __LINE__);
}

static void expect_error(const char *sql) {
    REQUIRE(sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK);
    mix_bytes(sqlite3_errmsg(db), strlen(sqlite3_errmsg(db)));
}

static void load(void) {
    run("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"
        "CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, region INT);"
        "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INT REFERENCES customer ON DELETE CASCADE,"
        "  day INT, price REAL CHECK(price >= 0), note TEXT);"
        "CREATE INDEX by_customer ON orders(customer, day);"
        "CREATE TABLE audit(customer INT PRIMARY KEY, changes INT) WITHOUT ROWID;"
        "CREATE TRIGGER audited AFTER UPDATE ON orders BEGIN"
        "  INSERT INTO audit VALUES(new.customer, 1) ON CONFLICT DO UPDATE SET changes = changes + 1; END;"
        "CREATE VIEW spending AS SELECT customer, sum(price) total, count(*) n FROM orders GROUP BY 1;"
        "BEGIN");
    for (int id = 0; id < CUSTOMERS; id++) {
        char *sql = sqlite3_mprintf("INSERT INTO customer VALUES(%d, 'Name %x', %d)", id, id * 7919, random_below(20));
        run(sql);
        sqlite3_free(sql);
    }
    sqlite3_stmt *insert;
    REQUIRE(sqlite3_prepare_v2(db, "INSERT INTO orders VALUES(NULL, ?, ?, ?, ?)", -1, &insert, NULL) == SQLITE_OK);
    for (int i = 0; i < ORDERS; i++) {
        char note[40];
        sqlite3_snprintf(sizeof note, note, "item-%u/%d", random_below(5000), i % 97);
        sqlite3_bind_int(insert, 1, (int)random_below(CUSTOMERS));
        sqlite3_bind_int(insert, 2, (int)random_below(1000));
        sqlite3_bind_double(insert, 3, random_below(40000) / 4.0);
        sqlite3_bind_text(insert, 4, note, -1, SQLITE_TRANSIENT);
        REQUIRE(sqlite3_step(insert) == SQLITE_DONE);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    run("COMMIT; CREATE INDEX by_note ON orders(note); ANALYZE");
}

static void query(void) {
    run("SELECT region, count(*), avg(price), max(note) FROM orders JOIN customer c ON c.id = customer GROUP BY 1;"
        "SELECT name, total FROM customer LEFT JOIN spending ON id = customer ORDER BY total DESC, id LIMIT 200;"
        "SELECT id, rank() OVER w, sum(price) OVER w, lag(day) OVER w FROM orders"
        "  WINDOW w AS (PARTITION BY customer ORDER BY day, id);"
        "SELECT count(DISTINCT substr(note, 6, 3)) FROM orders WHERE note LIKE '%1_/%' OR note GLOB '*[2-4]7';"
        "SELECT day FROM orders WHERE price < 50 UNION SELECT region FROM customer EXCEPT SELECT 7 ORDER BY 1;"
        "SELECT id FROM customer c WHERE EXISTS(SELECT 1 FROM orders WHERE customer = c.id AND price > 9900);"
        "SELECT strftime('%Y-%m', '2001-01-01', '+' || day || ' days') m, group_concat(hex(id % 9)) FROM orders"
        "  GROUP BY m;"
        "SELECT printf('%8.2f %s', price, upper(replace(note, '-', ' '))) FROM orders ORDER BY price, id;"
        "SELECT sum(e.value) FROM (SELECT json_group_array(json_object('day', day, 'note', note)) list FROM orders),"
        "  json_tree(list) e WHERE e.key = 'day';"
        "WITH RECURSIVE walk(n, x) AS (VALUES(0, 1) UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM walk"
        "  WHERE n < 100000) SELECT sum(x), min(x) FROM walk");
    for (int i = 0; i < 3000; i++) {
        char *sql = sqlite3_mprintf("SELECT name, CASE WHEN day < 500 THEN price ELSE -price END FROM customer c, orders"
                                    " WHERE c.id = customer AND c.id IN (%d, %d) AND day BETWEEN 100 AND 700",
                                    i, random_below(CUSTOMERS));
        run(sql);
        sqlite3_free(sql);
    }
}

static void change(void) {
    run("UPDATE orders SET price = price * 1.25, note = note || '!' WHERE id % 3 = 0;"
        "SAVEPOINT trial; DELETE FROM orders WHERE day < 300; ROLLBACK TO trial; RELEASE trial;"
        "DELETE FROM customer WHERE region < 4 RETURNING name;"
        "ALTER TABLE orders ADD COLUMN tax AS (price / 5); ALTER TABLE customer RENAME COLUMN name TO title;"
        "VACUUM; PRAGMA integrity_check; SELECT * FROM audit; SELECT total(tax) FROM orders");
    expect_error("INSERT INTO orders(customer, price) VALUES(-1, 1)");
    expect_error("UPDATE orders SET price = -1");
    expect_error("SELECT missing FROM orders");
    expect_error("SELECT FROM WHERE");
}

int main(void) {
    REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK);
    load();
    mix((uint64_t)sqlite3_total_changes(db));
    report("load");
    query();
    report("query");
    change();
    report("change");
    return sqlite3_close(db);
}
