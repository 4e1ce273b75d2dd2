def write_training_report(run):
    pass
