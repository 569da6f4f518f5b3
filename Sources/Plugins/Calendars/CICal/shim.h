#include <libical/ical.h>
#include "../../../HubCore/Host/System/CLinux/on_demand.h"

#define HUBD_ICAL(F) \
    F(icalparser_parse_string) F(icalcomponent_free) F(icalcomponent_isa) F(icalcomponent_get_first_component) \
    F(icalcomponent_get_next_component) F(icalcomponent_get_first_property) F(icalcomponent_get_next_property) \
    F(icalcomponent_get_timezone) F(icalcomponent_get_status) F(icalcomponent_get_uid) F(icalcomponent_get_summary) \
    F(icalcomponent_get_description) F(icalcomponent_get_location) F(icalcomponent_get_sequence) \
    F(icalproperty_get_value) F(icalproperty_get_first_parameter) F(icalproperty_get_duration) \
    F(icalproperty_get_rrule) F(icalproperty_get_rdate) F(icalproperty_get_xlicerror) F(icalparameter_get_tzid) \
    F(icalvalue_get_datetimedate) F(icaltimezone_get_builtin_timezone) \
    F(icaltime_as_timet_with_zone) F(icalrecur_iterator_new) F(icalrecur_iterator_next) F(icalrecur_iterator_free) \
    F(icalmemory_free_ring) F(icalproperty_get_x_name) F(icalproperty_get_value_as_string)
HUBD_ON_DEMAND(hubd_ical, "libical.so.3", HUBD_ICAL)
