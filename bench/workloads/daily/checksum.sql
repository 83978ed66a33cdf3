-- For each user and each finished day from the user's first on, empty days too: the day's total price.
SELECT count(user_id), count(spent), sum(spent), min(day)::text, max(day)::text
