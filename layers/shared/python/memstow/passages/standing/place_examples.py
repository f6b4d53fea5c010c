"""What people say that they have moved to, by example. After a change here, run `scripts/bench fit`."""

from memstow.passages.classifiers import Examples

# Many are short and little known, so that a name which the embedder has not met counts as a place.
_PLACES = """
Dunedin, Portugal, Salem, Nantes, Queens, Osaka, Silicon Valley, Texas, Ireland, Mainz, Boulder, Cornwall, Seattle,
Accra, Grand Rapids, Hyderabad, Notting Hill, Deal, the Lake District, Brno, Recife, Glasgow, Ghent, London, New York,
San Francisco, Toronto, Sydney, Nairobi, Lagos, Cairo, Dubai, Istanbul, Kyiv, Warsaw, Tallinn, Tampere, Malmö, Aarhus,
Utrecht, Lyon, Turin, Valencia, Coimbra, Zurich, Linz, Zagreb, Sofia, Thessaloniki, Haifa, Lahore, Kochi, Dhaka,
Hanoi, Cebu, Bandung, Busan, Chengdu, Taipei, Perth, Hobart, Quito, Rosario, Oaxaca, Medellín, Halifax, Calgary,
Vermont, Arizona, Tulsa, Fresno, Madison, Providence, Independence, Liberty, Corpus Christi, Long Beach, Sunnyvale,
Santa Clara, Hope Valley, Rugby, Hull, Ely, Wells, Battle, March, Stroud, Dundee, Swansea, Camden, Shepherd's Bush,
Kreuzberg, Harlem, Yorkshire, Bavaria, Tuscany, Kerala, Bali, Crete, Guernsey, Chile, Turkey, Japan, Germany, Kenya,
the US, the UK, the Philippines, the Midwest, the Highlands, the West Coast, NYC, LA, SF, downtown, rural Wales,
Elephant and Castle, north London, Baker Street, Elm Grove, Aalst, Jena, Pori, Eldoret, Nakuru, Mysore, Tartu, Leith,
Bend, Troy, Normal, Nara, Gifu, Oita, Jeju, Wuxi, Hue, Ipoh, Agra, Puri, Sfax, Fez, Jos, Gulu, Moshi, Cali, Ica, Leon,
Lugo, Faro, Pau, Metz, Sion, Biel, Zug, Enna, Bari, Hamm, Gera, Wels, Gyor, Arad, Nis, Ruse, Lodz, Umea, Bodo, Ede,
Mons, Sligo, Ayr, Oban, Rhyl, Looe, Diss, Ware, Tring, Barking, Dorking, Kettering, Acton, Bow, Waco, Provo, Reno,
Erie, Ames, Hilo, Yuma, Truro, Dubbo, Mackay, Timaru, DC, DFW, Philly, Vegas, NSW, BC, NJ, KL
"""
_OTHERS = """
Debian, Arch, Mac, iOS, Chromebook, Samsung, Pixel, Kindle, Xbox, ThinkPad, MySQL, SQLite, Redis, Oracle, Snowflake,
Go, JavaScript, Swift, Ruby, Scala, Elixir, Haskell, C++, PHP, Vue, Angular, Django, Rails, Next.js, PyTorch, Emacs,
Vim, IntelliJ, Cursor, zsh, Chrome, Brave, Edge, Fastmail, Outlook, Proton, Google Cloud, Heroku, Cloudflare, Vercel,
Docker, Terraform, Jenkins, GitHub, Git, Signal, Telegram, Discord, Zoom, Microsoft Teams, Tidal, Apple Music,
Netflix, Instagram, Reddit, Threads, Medium, Evernote, Trello, Asana, Linear, Todoist, Dropbox, Google Docs, Excel,
LaTeX, Markdown, Shopify, Stripe, Salesforce, QuickBooks, Photoshop, Blender, Sketch, Ableton, Canon, Nikon, Garmin,
T-Mobile, AT&T, Revolut, Barclays, Vanguard, Colemak, Scrum, Kanban, microservices, open source, version 2, dark mode,
Wi-Fi, green tea, soy milk, wholemeal bread, keto, insulin, reading glasses, sweatpants, hoodies, trainers, leggings,
spreadsheets, meetings, ebooks, vinyl, cash, solar power, morning workouts, free weights, day shifts, part-time,
remote work, freelancing, accounting, product design, HR, QA, chaos, silence, debt, luxury, regret, plan B, step two
"""


def _one_to_a_line(listed: str) -> str:
    return "\n".join(name.strip() for name in listed.split(","))


PLACES = Examples("places", {"place": _one_to_a_line(_PLACES), "other": _one_to_a_line(_OTHERS)})
