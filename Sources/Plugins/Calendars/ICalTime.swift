import CICal
import FoundationEssentials
import HubCore

let ical = hubd_ical_load()

// A time without a zone, as an all-day event has, is local. libical would take it for UTC.
extension icaltimetype {
    var isNull: Bool { year == 0 }
    var isDay: Bool { is_date != 0 }

    /// The seconds since 1970 that the same figures would stand for in UTC.
    var wall: Int {
        var fields = tm()
        (fields.tm_year, fields.tm_mon, fields.tm_mday) = (year - 1900, month - 1, day)
        if !isDay { (fields.tm_hour, fields.tm_min, fields.tm_sec) = (hour, minute, second) }
        return timegm(&fields)
    }

    var date: Date {
        let instant =
            zone == nil || isDay ? wall - LocalTime.offset(atWall: wall) : ical.icaltime_as_timet_with_zone(self, zone)
        return Date(timeIntervalSince1970: Double(instant))
    }

    /// The time that is so much later on the wall clock.
    func adding(seconds: Int) -> icaltimetype {
        var (instant, fields, later) = (wall + seconds, tm(), self)
        gmtime_r(&instant, &fields)
        (later.year, later.month, later.day) = (fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday)
        (later.hour, later.minute, later.second) = (fields.tm_hour, fields.tm_min, fields.tm_sec)
        return later
    }
}

extension icaldurationtype {
    /// Its whole days, and the seconds beyond them. A length below 0 counts as none.
    var parts: (days: Int, seconds: Double) {
        guard is_neg == 0 else { return (0, 0) }
        return (min(Int(weeks) * 7 + Int(days), 36500), Double(hours) * 3600 + Double(minutes) * 60 + Double(seconds))
    }
}
