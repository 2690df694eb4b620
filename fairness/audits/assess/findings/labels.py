"""The words of the findings on the values of the response and of the decisions."""

SENTENCES = {
    "absent_values": "No row of {subject} has {values:quoted}, which {setting} names. Check the spelling.",
    "unfavorable_decisions": "These values of {subject} all count as unfavourable: {others}. If one is no decision, "
    "such as a withdrawn application, leave those rows out with where.",
    "may_be_classes": "{subject} holds only 0 and 1 and was read as the probability of the event {event:quoted}, so a "
    "1 counts as predicting it. If it holds the predicted classes 0 and 1 of {response}, it never predicts the event "
    "and these rates are wrong.",
}
