/// Where a phone believed itself to be at one moment.
struct Fix {
    static let fenceRadius = 100
    static let outerRadius = 1200

    /// North of home.
    let metres: Int
    let accuracy: Int
    /// In km/h. A fix from Wi-Fi or masts has none.
    var speed: Int?
    let time: Time

    var isInsideFence: Bool { abs(metres) < Self.fenceRadius }
    var showsHome: Bool { isInsideFence && accuracy < 200 }
    var showsTrip: Bool {
        accuracy < 200 && metres - accuracy > Self.fenceRadius && (metres >= 1000 || speed ?? 0 >= 25)
    }

    /// The members that a location and a transition share.
    var members: String {
        #""lat":\#(47.1 + Double(metres) / 111_195),"lon":8.2,"acc":\#(accuracy),"tst":\#(World.stamp(time))"#
    }
}

/// One message of OwnTracks, with what it would tell someone who believed it.
struct Report {
    enum News { case nothing, trip, home, beacon }

    let suffix: String
    let payload: String
    let news: News
    /// When the news was true.
    let time: Time
    private(set) var speed = 0

    /// `more` holds further members, each after a comma.
    init(location fix: Fix, more: String) {
        (suffix, payload, time) = ("", #"{"_type":"location",\#(fix.members)\#(more)}"#, fix.time)
        news = fix.showsHome ? .home : fix.showsTrip ? .trip : .nothing
        speed = fix.speed ?? 0
    }

    init(entering: Bool, region: String, trigger: String, fix: Fix, more: String = "", news: News, at time: Time) {
        let event = #""event":"\#(entering ? "enter" : "leave")","desc":"\#(region)","t":"\#(trigger)""#
        (suffix, payload) = ("/event", #"{"_type":"transition",\#(event),\#(fix.members)\#(more)}"#)
        (self.news, self.time) = (entering ? news : .nothing, time)
    }
}
