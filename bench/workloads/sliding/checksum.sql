-- For each event: five aggregates of the user's prices over four spans of time. All engines run the same SQL.
SELECT count(*),
       sum(hour_count)::bigint, sum(hour_sum), sum(hour_avg), sum(hour_min), sum(hour_max),
       sum(day_count)::bigint, sum(day_sum), sum(day_avg), sum(day_min), sum(day_max),
       sum(week_count)::bigint, sum(week_sum), sum(week_avg), sum(week_min), sum(week_max),
       sum(month_count)::bigint, sum(month_sum), sum(month_avg), sum(month_min), sum(month_max)
