from actors.guards.mentions import defuse_mentions


def test_data_cannot_finish_a_quoted_mention_that_a_template_begins():
    template = '@"my notes" @"my {{name}}"'
    filled = template.replace("{{name}}", "/../../secret")
    assert defuse_mentions(filled, template) == '@"my notes" \\@"my /../../secret"'
