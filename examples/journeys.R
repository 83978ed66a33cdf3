# Reads the data view of journeys.sql, and a freeform table, with dbplyr: Rscript examples/journeys.R
# PGHOST, PGDATABASE and the like name the server.
suppressMessages({
  library(RPostgreSQL)
  library(dplyr)
})

connection <- dbConnect(PostgreSQL())

# A data view is a view, so dplyr's verbs run in the database.
by_channel <- tbl(connection, "customers") |>
  group_by(channel) |>
  summarise(people = n_distinct(person_id), revenue = sum(revenue, na.rm = TRUE)) |>
  arrange(channel) |>
  collect()
write.csv(by_channel, row.names = FALSE, quote = FALSE)

by_action <- dbGetQuery(connection, "
  SELECT * FROM feature_ext.freeform_table('customers', dimensions => '{action}', metrics => '{events,sessions}',
                                           segmentId => $1::text) AS report (action text, events int, sessions int)",
  "searched then bought")
write.csv(by_action, row.names = FALSE, quote = FALSE)

invisible(dbDisconnect(connection))
