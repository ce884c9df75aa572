title: Soil Science, final
duration_minutes: 75
max_attempts: 3
shuffle_questions: true
show_answers_on_submit: true
pass_mark_percent: 55
