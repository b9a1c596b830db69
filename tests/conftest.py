from swsim.support.garbage import collect_less_often

collect_less_often()
