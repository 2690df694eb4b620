"""The words of the findings on the values of the response and of the decisions."""

SENTENCES = {
    "absent_values": "No row of {subject} has {values:quoted}, which {setting} names. Check the spelling.",
    "unfavorable_decisions": "These values of {subject} all count as unfavourable: {others}. If one is no decision, "
    "such as a withdrawn application, leave those rows out with where.",
    "may_be_classes": "{subject} holds only 0 and 1 and was read as the probability of the event {event:quoted}, so a "
    "1 counts as predicting it. If it holds the predicted classes 0 and 1 of {response}, it never predicts the event "
    "and these rates are wrong.",
    "blank_decisions": "{finding} If a blank or a mark such as N/A in {subject} means no, these rates lack the "
    "refusals: fill those cells with a word such as No, in the table or with sql.",
    "outcomes_of_one_decision": "The outcome is known for {rows:#row}, all with the same decision, as when only "
    "approved loans can default. Error rates such as the true and false positive rates are then alike in every group, "
    "which is no sign of fairness, so checks that need outcomes cannot pass. Judge the decisions by disparate_impact.",
}
