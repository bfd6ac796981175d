Rails.application.routes.draw do
  resources :orders, only: %i[index show]
  get "reports/:token", to: "reports#show"
end
