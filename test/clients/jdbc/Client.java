// Uses pgJDBC as an application and as a BI tool would, and prints what it sees.
// The arguments are URLs to connect to in turn, and the input is the password.

import java.io.StringReader;
import java.sql.*;
import org.postgresql.PGConnection;

public class Client {
    static void print(String label, ResultSet rows) throws SQLException {
        ResultSetMetaData columns = rows.getMetaData();
        while (rows.next()) {
            StringBuilder line = new StringBuilder(label);
            for (int column = 1; column <= columns.getColumnCount(); column++)
                line.append(" " + columns.getColumnLabel(column) + "=" + rows.getString(column));
            System.out.println(line);
        }
    }

    static void readMetadata(DatabaseMetaData metadata) throws SQLException {
        print("catalog", metadata.getCatalogs());
        print("schema", metadata.getSchemas(null, "public"));
        print("table", metadata.getTables(null, "public", "%", null));
        print("column", metadata.getColumns(null, "public", "%", "%"));
        print("key", metadata.getPrimaryKeys(null, "public", "visits"));
        print("reference", metadata.getImportedKeys(null, "public", "visits"));
        print("index", metadata.getIndexInfo(null, "public", "visits", false, true));
        print("identifier", metadata.getBestRowIdentifier(null, "public", "visits", 0, true));
        print("privilege", metadata.getTablePrivileges(null, "public", "visits"));
        print("function", metadata.getFunctions(null, "public", "half"));
        print("argument", metadata.getFunctionColumns(null, "public", "half", "%"));
        print("domain", metadata.getUDTs(null, "public", "%", null));
        print("type", metadata.getTypeInfo());
        System.out.println("keywords " + metadata.getSQLKeywords());
    }

    static void write(Connection connection) throws Exception {
        connection.createStatement().execute("CREATE TEMP TABLE t (id serial, a int)");
        PreparedStatement insert =
                connection.prepareStatement("INSERT INTO t (a) VALUES (?)", Statement.RETURN_GENERATED_KEYS);
        for (int a = 0; a < 300; a++) {
            insert.setInt(1, a);
            insert.addBatch();
        }
        System.out.println("batch " + java.util.Arrays.stream(insert.executeBatch()).sum());
        print("generated", insert.getGeneratedKeys());
        System.out.println("copied " + connection.unwrap(PGConnection.class).getCopyAPI()
                .copyIn("COPY t (a) FROM STDIN", new StringReader("1\n2\n")));
    }

    static void read(Connection connection, String label, String sql) throws SQLException {
        PreparedStatement select = connection.prepareStatement(sql);
        select.setFetchSize(2);
        // From its fifth use the driver prepares a statement by name.
        for (int limit = 0; limit < 7; limit++) {
            select.setInt(1, limit);
            print(label, select.executeQuery());
        }
    }

    static void use(Connection connection) throws Exception {
        System.out.println("connected");
        readMetadata(connection.getMetaData());
        connection.setAutoCommit(false);
        write(connection);
        read(connection, "row", "SELECT id, a FROM t WHERE a < ? ORDER BY id");
        try {
            read(connection, "dialect", "SELECT `a` FROM t WHERE a == ? AND id > 300");
        } catch (SQLException refused) {
            System.out.println("dialect refused");
        }
    }

    public static void main(String[] urls) throws Exception {
        String password = new String(System.in.readAllBytes());
        for (String url : urls)
            try (Connection connection = DriverManager.getConnection(url, "postgres", password)) {
                use(connection);
            }
    }
}
