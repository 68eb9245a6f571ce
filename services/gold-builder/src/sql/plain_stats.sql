-- review_stats in the order of its keys, without nulls and empty topics. Null when nothing is left.
CREATE MACRO plain_answers(answers) AS
    map_from_entries(list_sort(list_filter(map_entries(answers), lambda answer: answer.value IS NOT NULL)));

CREATE MACRO plain_stats(stats) AS map_from_entries(nullif(
    list_sort(list_filter(
        list_transform(map_entries(stats), lambda topic: {key: topic.key, value: plain_answers(topic.value)}),
        lambda topic: cardinality(topic.value) > 0
    )),
    []
));
