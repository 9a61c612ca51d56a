"""The screen, which tells faulty values from news before any rule, band or builder learns from them."""
